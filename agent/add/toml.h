#pragma once

/* Adds and removes one table of a TOML file by its lines, and keeps every other byte. A @table is
 * named by its dotted path, without quotes. */

#include <glib.h>
#include <stdbool.h>

/* The lines that define @table, however they spell it: trimmed, and joined by newlines. */
char *toml_table_lines(const char *text, const char *table);

/* Whether @key is given with "=". Such a table is closed: nothing can be added under it. */
bool toml_assigns(const char *text, const char *key);

/* Removing the table that was appended gives the first text back. */
char *toml_append(const char *text, const char *lines);
char *toml_remove(const char *text, const char *table);

/* False if a value is still open at the end, and would swallow what is appended. */
bool toml_is_complete(const char *text);
