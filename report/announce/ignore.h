#pragma once

/* The programs that are never announced: @config_home/pulsar/ignore, a shell pattern a line.
 * Letter case does not count. A change leaves every other line as it was typed. */

#include "report/journal/identity.h"

/* The patterns, in order. A missing file has none. */
char **ignore_load(const char *config_home, GError **error);

/* Whether a pattern fits the program's name or label or, with a slash, its path or @executable. */
bool ignore_matches(char *const *patterns, const Identity *identity, const char *executable);

/* The pattern for a program of just this name, which may be any bytes. */
char *ignore_pattern_for(const char *name);

/* Adding a pattern that is there already changes nothing. */
bool ignore_add(const char *config_home, const char *pattern, GError **error);

/* Removing one that is not there is PULSAR_ERROR_NOT_FOUND. */
bool ignore_remove(const char *config_home, const char *pattern, GError **error);
