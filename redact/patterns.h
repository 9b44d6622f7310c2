#pragma once

/* PCRE2 patterns. Built-in ones are compiled when first used, and to machine code when used often,
 * so a small report pays only for the few it meets. A group repeated {1,200} is compiled 200 times
 * over; a class is not. */

#include "redact/slice.h"

typedef struct Patterns Patterns;

typedef struct {
    Slice whole;
    Slice value; /* the first group that took part; else the whole */
} Match;

Patterns *patterns_new(void);
void patterns_free(Patterns *patterns);

/* Matches the bytes of @subject from @at exactly. @source must be static. @match may be NULL. */
bool patterns_match(Patterns *patterns, const char *source, Slice subject, const char *at,
                    Match *match);

/* Adds one of the user's own. The error never quotes it. */
bool patterns_add_custom(Patterns *patterns, Slice source, GError **error);

/* Reports each non-empty match of each of the user's own. */
void patterns_find_custom(Patterns *patterns, Slice subject, void (*found)(void *data, Slice match),
                          void *data);

/* Whether any match since the last call met a limit or an error. Such a match answered "no", which
 * must not be believed. */
bool patterns_take_failure(Patterns *patterns);
