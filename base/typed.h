#pragma once

/* Files of lines that people type: the settings and the ignore list. */

#include <glib.h>

#define TYPED_LIMIT ((size_t)1024 * 1024)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* All of the file, as it was typed. A missing one is empty. */
char *typed_read(const char *path, GError **error);

/* @text split at each LF, once it is known to be UTF-8 with LF or CRLF. @path is for messages. */
char **typed_split(const char *path, const char *text, GError **error);

/* @text without the byte order mark that some editors put first. */
const char *typed_skip_mark(const char *text);
