#pragma once

/* Edits one member of a JSON file that may hold comments and trailing commas, and keeps every
 * other byte. A member is named by a @path of keys, ended by NULL. */

#include "base/json.h"

/* The object that @text spells, for looking at: numbers and surrogates are not kept exactly. */
json_t *jsonc_parse(const char *text, GError **error);

/* Both take text that jsonc_parse() accepts, and return NULL if the member's parent is no object.
 * Removing what was inserted gives the first text back. */
char *jsonc_insert(const char *text, const char *const *path, const json_t *value);
char *jsonc_remove(const char *text, const char *const *path);
