#pragma once

/* Makes any bytes fit to show. Private to redact/. */

#include <glib.h>

/* Appends @raw as valid UTF-8. Control bytes other than newline and tab, and bytes that are no
 * UTF-8, become \x1b; characters that reorder or hide text become \u202e. */
void escape_append(GString *out, const char *raw, size_t size);
