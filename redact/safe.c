#include "redact/safe.h"

#include "redact/seal.h"

struct SafeText {
    char *text;
};

struct SafeDoc {
    json_t *tree;
};

SafeText *seal_text(GString *text)
{
    SafeText *safe = g_new(SafeText, 1);
    safe->text = g_string_free(text, false);
    return safe;
}

const char *safe_text_peek(const SafeText *text)
{
    return text->text;
}

void safe_text_free(SafeText *text)
{
    g_free(text->text);
    g_free(text);
}

SafeDoc *seal_doc(json_t *tree)
{
    SafeDoc *doc = g_new(SafeDoc, 1);
    doc->tree = tree;
    return doc;
}

const json_t *safe_doc_peek(const SafeDoc *doc)
{
    return doc->tree;
}

void safe_doc_free(SafeDoc *doc)
{
    json_decref(doc->tree);
    g_free(doc);
}

SafeText *safe_doc_render(const SafeDoc *doc, SafeRenderer renderer)
{
    GString *out = g_string_new(NULL);
    renderer(out, doc->tree);
    /* A renderer that cuts a string to a width may split a character. */
    if (!g_utf8_validate_len(out->str, out->len, NULL)) {
        g_autofree char *repaired = g_utf8_make_valid(out->str, (gssize)out->len);
        g_string_assign(out, repaired);
    }
    return seal_text(out);
}

static int append_json(const char *buffer, size_t size, void *out)
{
    g_string_append_len(out, buffer, (gssize)size);
    return 0;
}

SafeText *safe_doc_json(const SafeDoc *doc)
{
    GString *out = g_string_new(NULL);
    (void)json_dump_callback(doc->tree, append_json, out, JSON_INDENT(2) | JSON_ENCODE_ANY);
    return seal_text(g_string_append_c(out, '\n'));
}
