#pragma once

/* The only types that output accepts. Only redact/ can make them. Their text is valid UTF-8 with
 * secrets replaced and control bytes and bidirectional overrides escaped. */

#include "base/json.h"

typedef struct SafeText SafeText;

const char *safe_text_peek(const SafeText *text);
void safe_text_free(SafeText *text);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SafeText, safe_text_free)

/* A JSON tree whose every string is safe. */
typedef struct SafeDoc SafeDoc;

const json_t *safe_doc_peek(const SafeDoc *doc);
void safe_doc_free(SafeDoc *doc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SafeDoc, safe_doc_free)

/* Lays a safe tree out for people. A renderer is given nothing else, so it has nothing raw to
 * add. Strings may hold newlines: it must keep them from posing as its own lines. */
typedef void (*SafeRenderer)(GString *out, const json_t *tree);

SafeText *safe_doc_render(const SafeDoc *doc, SafeRenderer renderer);

/* Indented JSON with a final newline. */
SafeText *safe_doc_json(const SafeDoc *doc);
