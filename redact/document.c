#include "redact/engine.h"
#include "redact/seal.h"
#include "redact/shape.h"

#define LONGEST_STRING 4096
#define NAME_CHARACTERS DIGITS "abcdefghijklmnopqrstuvwxyz_"

static const char code_names[] =
    "function module build_id signature offset address addresses kind version pc sp instruction "
    "registers checksum base_checksum release pci_id time signal";
static const char path_names[] = "file path executable";

typedef struct {
    Redactor *redactor;
    GHashTable *carries; /* by member name, so that the time of a log line does not end a key */
    bool is_learning;
} Walk;

static Scope scope_of(const char *name)
{
    if (slice_in_exactly(slice_of(name), code_names))
        return SCOPE_CODE;
    return slice_in_exactly(slice_of(name), path_names) ? SCOPE_PATH : SCOPE_TEXT;
}

static void learn_numbers(Redactor *redactor, const json_t *raw, bool is_register)
{
    const char *text = json_string_value(raw);
    if (text && is_register && g_str_has_prefix(text, "0x") &&
        number_spells_text(g_ascii_strtoull(text, NULL, 16)))
        known_add_number(redactor->known, slice_of(text + 2 + strspn(text + 2, "0")));

    json_each (item, raw)
        learn_numbers(redactor, item, false);
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)raw, name, member)
        learn_numbers(redactor, member, is_register || g_str_equal(name, "registers"));
}

static json_t *shortened(GString *text)
{
    if (text->len > LONGEST_STRING) {
        const char *cut = g_utf8_find_prev_char(text->str, text->str + LONGEST_STRING + 1);
        const char *bracket = memrchr(cut - 16, '<', 16);
        if (bracket && !memchr(bracket, '>', (size_t)(cut - bracket)))
            cut = bracket;
        size_t dropped = text->len - (size_t)(cut - text->str);
        g_string_truncate(text, text->len - dropped);
        g_string_append_printf(text, "… (%zu more bytes)", dropped);
    }
    return json_stringn_nocheck(text->str, text->len);
}

static json_t *redact_string(Walk *walk, const char *name, Scope scope, Slice text)
{
    Carry *carry = g_hash_table_lookup(walk->carries, name);
    if (!carry) {
        carry = g_new0(Carry, 1);
        g_hash_table_insert(walk->carries, (char *)name, carry);
    }
    g_autoptr(GString) out = g_string_new(NULL);
    engine_redact(walk->redactor, out, text, scope, carry);
    if (walk->is_learning)
        engine_learn(walk->redactor);
    return shortened(out);
}

static json_t *redact_arguments(Redactor *redactor, const json_t *raw)
{
    g_auto(GStrv) arguments = json_to_strv(raw);
    g_autoptr(GString) joined = engine_join((const char *const *)arguments);
    g_autoptr(GString) out = g_string_new(NULL);
    Slice rest = slice_of_string(joined);
    if (!engine_search_arguments(redactor, rest)) {
        placeholders_withhold(redactor->placeholders, out);
        return shortened(out);
    }

    g_autoptr(GString) word = g_string_new(NULL);
    for (Slice argument; slice_split(&rest, '\0', &argument); g_string_truncate(word, 0)) {
        engine_write(redactor, word, argument);
        bool needs_quotes = !word->len || strpbrk(word->str, " \t\n\"'\\$`;&|*?()");
        g_autofree char *quoted = needs_quotes ? g_shell_quote(word->str) : NULL;
        if (out->len)
            g_string_append_c(out, ' ');
        g_string_append(out, quoted ? quoted : word->str);
    }
    return shortened(out);
}

static json_t *redact_value(Walk *walk, const char *name, Scope scope, const json_t *raw);

static json_t *redact_object(Walk *walk, const char *parent, const json_t *raw)
{
    json_t *object = json_object();
    const char *name = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)raw, name, member) {
        /* Most names are Pulsar's own, but some come from a process. */
        g_autoptr(json_t) safe_name = name[strspn(name, NAME_CHARACTERS)]
                                          ? redact_string(walk, "", SCOPE_PATH, slice_of(name))
                                          : NULL;
        Scope scope = g_str_equal(parent, "registers") ? SCOPE_CODE : scope_of(name);
        json_object_set_new_nocheck(object, safe_name ? json_string_value(safe_name) : name,
                                    redact_value(walk, name, scope, member));
    }
    return object;
}

static json_t *redact_value(Walk *walk, const char *name, Scope scope, const json_t *raw)
{
    const char *text = json_string_value(raw);
    if (text)
        return redact_string(walk, name, scope, (Slice){text, text + json_string_length(raw)});
    if (json_is_object(raw))
        return redact_object(walk, name, raw);
    if (!json_is_array(raw))
        return raw ? json_deep_copy(raw) : json_null();
    if (g_str_equal(name, "command_line"))
        return redact_arguments(walk->redactor, raw);
    json_t *array = json_array();
    json_each (item, raw)
        json_array_append_new(array, redact_value(walk, name, scope, item));
    return array;
}

SafeDoc *redact_document(Redactor *redactor, const json_t *raw)
{
    g_autoptr(GHashTable) carries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Walk walk = {redactor, carries, .is_learning = true};
    size_t learnt = redactor->learnt;
    learn_numbers(redactor, raw, false);
    json_t *tree = redact_value(&walk, "", SCOPE_TEXT, raw);

    /* A secret that one line labels may stand bare in an earlier one. */
    if (redactor->learnt > learnt) {
        json_decref(tree);
        g_hash_table_remove_all(carries);
        placeholders_free(redactor->placeholders);
        redactor->placeholders = placeholders_new();
        walk.is_learning = false;
        tree = redact_value(&walk, "", SCOPE_TEXT, raw);
    }

    json_t *report = json_object_get(tree, "report");
    if (json_object_get(report, "redactions"))
        json_object_set_new(report, "redactions", placeholders_count(redactor->placeholders));
    return seal_doc(tree);
}
