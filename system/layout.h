#pragma once

/* Labelled rows of text, for the renderers of this folder. */

#include "base/json.h"

#define LAYOUT_LABEL_WIDTH 11

/* @label, then @format in a column of its own. Newlines in the text continue in that column, so
 * they cannot pose as a row. */
void layout_row(GString *out, const char *label, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same with the column at @width. */
void layout_column(GString *out, int width, const char *label, const char *text);

/* Adds @text, unless it is NULL or empty, after @separator, unless @line is empty. It stays on
 * one line. */
void layout_add(GString *line, const char *separator, const char *text);

/* A row for each string of the array "notes" in @section. */
void layout_notes(GString *out, const json_t *section);

/* A string member, or "" in its absence. */
const char *layout_text(const json_t *object, const char *key);

/* Adds to the array "notes" of a raw @section: what could not be learnt, and why. */
void notes_add(json_t *section, const char *note);
