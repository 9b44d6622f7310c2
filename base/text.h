#pragma once

/* For renderers: laying out strings that are already valid UTF-8. */

#include <glib.h>

/* Appends @text so that it stays on one line, cut with an ellipsis after @most bytes. NULL adds
 * nothing. */
void text_append_inline(GString *out, const char *text, size_t most);

/* The columns that @text takes in a terminal. */
size_t text_width(const char *text);

/* Pads the last line of @out with spaces up to @column, by one at least. */
void text_pad(GString *out, size_t column);

/* "" for one, else "s". */
const char *text_plural(gint64 count);
