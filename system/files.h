#pragma once

/* The small files in which the system describes itself. Absence is never an error here. */

#include <glib.h>
#include <stdbool.h>

/* The contents of @folder/@name without surrounding space; NULL if unreadable or empty. */
char *files_value(const char *folder, const char *name);

/* What follows the first @key that begins a line of @text, without surrounding space. @text may be
 * NULL, and its @size -1 if it ends in NUL. */
char *files_field(const char *text, gssize size, const char *key);

/* The serialised GVariant of @type in @path, or NULL. Damaged data reads as default values. */
GVariant *files_variant(const char *path, const char *type);

/* The names in @folder in order. Never NULL. */
char **files_list(const char *folder);

/* The paths of the *.conf files of @name ("sysctl.d") under /etc, /run and /usr, in the order in
 * which systemd applies them. */
char **files_drop_ins(const char *name);

/* The last value given to @key in @file, within [@section] unless that is NULL. */
char *files_assignment(const char *file, const char *section, const char *key);

/* What systemd reads for @name ("systemd/coredump.conf"): the first main file, then drop-ins. */
char **files_configuration(const char *name);

/* As files_assignment(), for the last of @files that has one. @file, unless NULL, gets which. */
char *files_last_assignment(char **files, const char *section, const char *key, const char **file);

/* Whether os-release names @id as this distribution or as one that it is like. */
bool files_distribution_is(const char *id);
