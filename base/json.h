#pragma once

/* Building and reading jansson trees. A raw tree holds bytes as they were found, so its strings
 * need not be UTF-8: make them with these functions, never json_string() or json_pack("s"). */

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* Declares @item and walks @array, which may be NULL. */
// NOLINTBEGIN(bugprone-macro-parentheses): item is a declarator
#define json_each(item, array)                                                                     \
    for (size_t item##_index = 0, item##_more = 1; item##_more; item##_more = 0)                   \
        for (json_t *item = NULL; (item = json_array_get(array, item##_index)); item##_index++)
// NOLINTEND(bugprone-macro-parentheses)

/* A string of any bytes; JSON null for NULL. */
json_t *json_text(const char *text);
json_t *json_format(const char *format, ...) G_GNUC_PRINTF(1, 2);
json_t *json_from_strv(const char *const *strings);
char **json_to_strv(const json_t *array);

void json_set_text(json_t *object, const char *key, const char *text);
void json_take_text(json_t *object, const char *key, char *text); /* frees @text */
void json_set_int(json_t *object, const char *key, int64_t number);
void json_set_bool(json_t *object, const char *key, bool value);

/* NULL, 0 or false when @object is NULL or has no such member of that type. */
const char *json_get_text(const json_t *object, const char *key);
int64_t json_get_int(const json_t *object, const char *key);
bool json_get_bool(const json_t *object, const char *key);
