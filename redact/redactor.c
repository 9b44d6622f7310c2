#include "redact/redactor.h"

#include "redact/escape.h"
#include "redact/seal.h"

struct Redactor {
    GRegex *labelled;
};

Redactor *redactor_new(G_GNUC_UNUSED const Settings *settings, G_GNUC_UNUSED GError **error)
{
    Redactor *redactor = g_new0(Redactor, 1);
    redactor->labelled =
        g_regex_new("(?:password|token|secret)(?:=|: )\\K\\S+", G_REGEX_CASELESS, 0, NULL);
    return redactor;
}

void redactor_free(Redactor *redactor)
{
    g_regex_unref(redactor->labelled);
    g_free(redactor);
}

void redactor_learn_process(G_GNUC_UNUSED Redactor *redactor,
                            G_GNUC_UNUSED const char *const *environment,
                            G_GNUC_UNUSED const char *const *arguments)
{
}

void redactor_learn_machine(G_GNUC_UNUSED Redactor *redactor, G_GNUC_UNUSED const char *hostname,
                            G_GNUC_UNUSED const char *machine_id)
{
}

SafeText *redact_text(Redactor *redactor, const char *raw, size_t size)
{
    g_autoptr(GString) out = g_string_new(NULL);
    escape_append(out, raw, size);
    g_autofree char *masked =
        g_regex_replace_literal(redactor->labelled, out->str, -1, 0, "<secret-1>", 0, NULL);
    return seal_text(g_string_new(masked ? masked : "<withheld>"));
}

static json_t *redact_value(Redactor *redactor, const char *name, const json_t *raw)
{
    if (json_is_array(raw) && g_str_equal(name, "command_line")) {
        g_auto(GStrv) words = json_to_strv(raw);
        g_autofree char *line = g_strjoinv(" ", words);
        g_autoptr(json_t) joined = json_text(line);
        return redact_value(redactor, "", joined);
    }
    if (json_is_string(raw)) {
        g_autoptr(SafeText) text =
            redact_text(redactor, json_string_value(raw), json_string_length(raw));
        return json_text(safe_text_peek(text));
    }
    if (json_is_array(raw)) {
        json_t *array = json_array();
        json_each (item, raw)
            json_array_append_new(array, redact_value(redactor, "", item));
        return array;
    }
    if (!json_is_object(raw))
        return json_deep_copy(raw);
    json_t *object = json_object();
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach ((json_t *)raw, key, member)
        json_object_set_new(object, key, redact_value(redactor, key, member));
    return object;
}

SafeDoc *redact_document(Redactor *redactor, const json_t *raw)
{
    return seal_doc(redact_value(redactor, "", raw));
}

SafeText *escape_text(const char *raw)
{
    GString *out = g_string_new(NULL);
    escape_append(out, raw, strlen(raw));
    return seal_text(out);
}
