#include "cli/output.h"

#include <stdio.h>

void output_text(const SafeText *text)
{
    (void)fputs(safe_text_peek(text), stdout);
}

void output_doc(const SafeDoc *doc, SafeRenderer renderer)
{
    g_autoptr(SafeText) text = renderer ? safe_doc_render(doc, renderer) : safe_doc_json(doc);
    output_text(text);
}

SafeDoc *output_redact(json_t *raw, GError **error)
{
    g_autoptr(json_t) tree = raw;
    g_autoptr(Settings) settings = tree ? settings_load(error) : NULL;
    g_autoptr(Redactor) redactor = settings ? redactor_new(settings, error) : NULL;
    return redactor ? redact_document(redactor, tree) : NULL;
}

G_GNUC_PRINTF(3, 0)
static void print_escaped(FILE *stream, const char *prefix, const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autoptr(SafeText) text = escape_text(raw);
    (void)fprintf(stream, "%s%s\n", prefix, safe_text_peek(text));
}

void output_line(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_escaped(stdout, "", format, arguments);
    va_end(arguments);
}

void output_error(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_escaped(stderr, "pulsar: ", format, arguments);
    va_end(arguments);
}

int output_answer(Call *call, SafeDoc *(*answer)(GError **error), SafeRenderer renderer,
                  GError **error)
{
    gboolean json = false;
    g_autoptr(SafeDoc) doc = call_parse_json(call, &json, 0, error) ? answer(error) : NULL;
    if (!doc)
        return EXIT_FAILURE;
    output_doc(doc, json ? NULL : renderer);
    return EXIT_SUCCESS;
}
