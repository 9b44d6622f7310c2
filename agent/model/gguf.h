#pragma once

/* GGUF files. A large model comes in parts: STEM-00001-of-00003.gguf and so on. */

#include <glib.h>
#include <stdbool.h>

bool gguf_is_named(const char *name);

/* The last component of @name, without the part's number and the extension. */
char *gguf_stem(const char *name);

/* The names of all parts of the model that @name is one of, in order. */
char **gguf_parts(const char *name);

/* The absolute path of the first part, once every part has been seen to be GGUF. */
char *gguf_check(const char *path, GError **error);
