#include "base/error.h"
#include "base/file.h"
#include "redact/decode.h"
#include "redact/engine.h"
#include "redact/escape.h"
#include "redact/literals.h"
#include "redact/seal.h"
#include "redact/shape.h"
#include "redact/value.h"

#define MACHINE_ID_SIZE 32
#define SHORTEST_UNNAMED_SECRET 20
#define SHORTEST_SECRET_IN_PATH 16

static void learn_real_name(Redactor *redactor, Slice name)
{
    known_add_name(redactor->known, KIND_USER, name);
    for (Slice part; slice_split(&name, ' ', &part);)
        known_add_name(redactor->known, KIND_USER, part);
}

static void learn_value(Redactor *redactor, const char *value)
{
    known_add_exact(redactor->known, KIND_SECRET, slice_of(value));
    known_add_secret(redactor->known, slice_of(value), SCOPE_CODE);
}

static bool learn_setting(Redactor *redactor, const Setting *setting, GError **error)
{
    Slice value = slice_of(setting->value);
    if (!g_str_equal(setting->section, "redact") || !slice_size(value))
        return true;
    if (g_str_equal(setting->key, "pattern"))
        return patterns_add_custom(redactor->patterns, value, error);
    if (slice_size(value) < LITERAL_SHORTEST)
        return fail(error, PULSAR_ERROR_INVALID,
                    "a value needs %d characters or more; use a pattern for a shorter one",
                    LITERAL_SHORTEST);
    learn_value(redactor, setting->value);
    /* An accented letter can be one character or two. */
    static const GNormalizeMode forms[] = {G_NORMALIZE_NFC, G_NORMALIZE_NFD};
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *spelling = g_utf8_normalize(setting->value, -1, forms[i]);
        if (spelling && strlen(spelling) >= LITERAL_SHORTEST &&
            !g_str_equal(spelling, setting->value))
            learn_value(redactor, spelling);
    }
    return true;
}

Redactor *redactor_new(const Settings *settings, GError **error)
{
    g_autoptr(Redactor) redactor = g_new0(Redactor, 1);
    redactor->patterns = patterns_new();
    redactor->known = known_new();
    redactor->finder = finder_new(redactor->known);
    redactor->placeholders = placeholders_new();
    redactor->findings = g_array_new(false, false, sizeof(Finding));

    const Setting *setting = NULL;
    for (size_t i = 0; settings && (setting = settings_nth(settings, i)); i++) {
        if (!learn_setting(redactor, setting, error)) {
            g_prefix_error(error, "%s, line %u: ", setting->file, setting->line);
            return NULL;
        }
    }

    known_add_home(redactor->known, slice_of(g_get_home_dir()));
    known_add_name(redactor->known, KIND_USER, slice_of(g_get_user_name()));
    learn_real_name(redactor, slice_of(g_get_real_name()));
    g_autofree char *machine_id = file_read("/etc/machine-id", 256, NULL, NULL);
    redactor_learn_machine(redactor, g_get_host_name(), machine_id);
    return g_steal_pointer(&redactor);
}

void redactor_free(Redactor *redactor)
{
    g_array_unref(redactor->findings);
    placeholders_free(redactor->placeholders);
    finder_free(redactor->finder);
    known_free(redactor->known);
    patterns_free(redactor->patterns);
    g_free(redactor);
}

void redactor_learn_machine(Redactor *redactor, const char *hostname, const char *machine_id)
{
    if (hostname && !g_str_has_prefix(hostname, "localhost")) {
        known_add_name(redactor->known, KIND_HOST, slice_of(hostname));
        known_add_name(redactor->known, KIND_HOST, (Slice){hostname, strchrnul(hostname, '.')});
    }
    if (!machine_id || strspn(machine_id, HEX_DIGITS) != MACHINE_ID_SIZE)
        return;
    g_autofree char *dashed =
        g_strdup_printf("%.8s-%.4s-%.4s-%.4s-%.12s", machine_id, machine_id + 8, machine_id + 12,
                        machine_id + 16, machine_id + 20);
    known_add_exact(redactor->known, KIND_ID, (Slice){machine_id, machine_id + MACHINE_ID_SIZE});
    known_add_exact(redactor->known, KIND_ID, slice_of(dashed));
}

static void learn_secret(Redactor *redactor, Slice secret)
{
    known_add_secret(redactor->known, secret, SCOPE_CODE);
    g_autoptr(Decoded) decoded = decode_escapes(secret);
    if (decoded)
        known_add_secret(redactor->known, slice_of_string(decoded->text), SCOPE_CODE);
}

/* Learns what the last search found, or all of @text if it could not finish. */
static void learn_findings(Redactor *redactor, bool finished, Slice text)
{
    for (Slice word; !finished && slice_split(&text, '\0', &word);)
        learn_secret(redactor, word);
    for (unsigned i = 0; i < redactor->findings->len; i++) {
        const Finding *finding = &g_array_index(redactor->findings, Finding, i);
        if (finding->kind == KIND_SECRET)
            learn_secret(redactor, finding->place);
    }
}

/* Variables are not shown, so a wrong guess here costs only where the same value is evidence. */
static bool holds_secret(Scan *scan, Slice name, Slice text)
{
    Label label = label_classify(name, (Slice){0});
    if (label && label_kind(label) == KIND_SECRET &&
        (value_is_sensitive(scan, &(Value){text, label, .quoted = true}) ||
         (label <= LABEL_KEY && value_is_password_like(scan, text))))
        return true;
    if (label == LABEL_CREDENTIAL || label == LABEL_TOKEN)
        return slice_size(text) >= 8 && value_is_literal(scan, text);
    bool is_drawn = shape_is_opaque(text, 0) || (slice_size(text) >= 24 && !shape_of(text).others &&
                                                 shape_is_mixed(text) && shape_is_random(text));
    return slice_size(text) >= SHORTEST_UNNAMED_SECRET && *text.start != '/' &&
           !slice_has_any(text, " :;,") && is_drawn &&
           !slice_has_part_in(
               name, "id path dir version hash sha commit rev revision ref digest checksum");
}

/* A webhook's URL is its own password. */
static void learn_path(Redactor *redactor, Slice name, Slice url)
{
    bool is_hook = slice_has_part_in(name, "webhook hook ping healthcheck healthchecks");
    for (Slice part; slice_split(&url, '/', &part);) {
        if (slice_size(part) < SHORTEST_SECRET_IN_PATH || slice_has_any(part, ".:@?"))
            continue;
        if (shape_is_opaque(part, 0) || (is_hook && shape_is_mixed(part)))
            learn_secret(redactor, part);
    }
}

static void learn_variable(Redactor *redactor, const char *variable)
{
    const char *equals = strchr(variable, '=');
    if (!equals || g_str_has_prefix(variable, "LS_COLORS="))
        return;
    Slice name = {variable, equals};
    Slice value = slice_of(equals + 1);
    Scan scan = {value, SCOPE_TEXT, redactor->patterns, redactor->findings, .is_verbatim = true};
    if (slice_in_exactly(name, "USER LOGNAME USERNAME SUDO_USER"))
        known_add_name(redactor->known, KIND_USER, value);
    else if (slice_in_exactly(name, "NAME DEBFULLNAME GIT_AUTHOR_NAME GIT_COMMITTER_NAME") &&
             slice_has_any(value, " "))
        learn_real_name(redactor, value);
    else if (slice_in_exactly(name, "HOSTNAME"))
        redactor_learn_machine(redactor, value.start, NULL);
    else if (holds_secret(&scan, name, value) || patterns_take_failure(redactor->patterns))
        learn_secret(redactor, value);

    if (slice_starts_with(value, "http"))
        learn_path(redactor, name, value);
    /* A URL, a connection string or a list of options may hold one. */
    if (slice_size(value) >= 8 && (*value.start != '/' || slice_has_any(value, "=@ ")))
        learn_findings(redactor, engine_search(redactor, value, SCOPE_TEXT, &(Carry){0}), value);
}

void redactor_learn_process(Redactor *redactor, const char *const *environment,
                            const char *const *arguments)
{
    for (; environment && *environment; environment++)
        learn_variable(redactor, *environment);
    g_autoptr(GString) joined = engine_join(arguments);
    Slice text = slice_of_string(joined);
    learn_findings(redactor, engine_search_arguments(redactor, text), text);
}

SafeText *redact_text(Redactor *redactor, const char *raw, size_t size)
{
    GString *out = g_string_sized_new(size);
    if (size)
        engine_redact(redactor, out, (Slice){raw, raw + size}, SCOPE_TEXT, &(Carry){0});
    return seal_text(out);
}

SafeText *escape_text(const char *raw)
{
    GString *out = g_string_new(NULL);
    escape_append(out, raw, strlen(raw));
    return seal_text(out);
}
