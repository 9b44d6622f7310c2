#pragma once

/* Runs every search over a line, and over what the line encodes. One pass looks for all the short
 * literals without which nothing can match, so most lines meet no pattern at all. */

#include "redact/known.h"
#include "redact/labelled.h"
#include "redact/private-key.h"

typedef struct Finder Finder;

/* What one line leaves open for the next. Starts as zeros. */
typedef struct {
    KeyState key;
    Pending value_pending;
    uint64_t log_host; /* a hash of the last one masked, as judging a name on every line is slow */
} Carry;

/* @known is borrowed. */
Finder *finder_new(const Known *known);
void finder_free(Finder *finder);

/* Adds to the findings of @scan, in any order. */
void finder_find(const Finder *finder, Scan *scan, Carry *carry);
