#include "redact/redactor.h"
#include "redact/seal.h"

static json_t *escape_value(const json_t *raw) // NOLINT(misc-no-recursion): Pulsar's own trees
{
    if (json_is_string(raw)) {
        g_autoptr(SafeText) text = escape_text(json_string_value(raw));
        return json_string(safe_text_peek(text));
    }
    json_t *copy = json_copy((json_t *)raw);
    json_each (item, copy)
        json_array_set_new(copy, item_index, escape_value(item));
    for (void *at = json_object_iter(copy); at; at = json_object_iter_next(copy, at))
        json_object_iter_set_new(copy, at, escape_value(json_object_iter_value(at)));
    return copy;
}

SafeDoc *escape_document(const json_t *raw)
{
    return seal_doc(escape_value(raw));
}
