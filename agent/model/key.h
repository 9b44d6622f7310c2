#pragma once

/* The key that every request to the local model must carry. */

#include <glib.h>
#include <stdbool.h>

/* A whole line that is a key, for both grep -E and PCRE. Given a file with no key in it,
 * llama-server would answer anyone. */
#define MODEL_KEY_PATTERN "^[A-Za-z0-9_.+/=-]{16,}$"

char *model_key_path(void);

/* An error unless the file is private and holds a key. */
char *model_key_read(GError **error);

/* Makes the file so. A key that is there is kept. */
bool model_key_ensure(GError **error);
