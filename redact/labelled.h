#pragma once

/* Values that stand after a label, in any syntax that programs print. */

#include "redact/scan.h"

/* Looks at the name round @hit, one of label_triggers. Returns where to go on from. */
const char *labelled_find(Scan *scan, Slice hit);

/* @text without the punctuation at its end that belongs to the sentence or structure round it. */
Slice labelled_trim(const Scan *scan, Slice text);

/* What a secret's label at the end of one line makes of the next. */
typedef enum {
    PENDING_NONE,
    PENDING_ANY,    /* its value */
    PENDING_MARKED, /* its value, if it says that it is one */
} Pending;

Pending labelled_pending(Scan *scan);
void labelled_find_pending(Scan *scan, Pending pending);
