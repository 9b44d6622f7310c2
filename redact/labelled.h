#pragma once

/* Values that stand after a label, in any syntax that programs print. */

#include "redact/scan.h"

/* Looks at the name round @hit, one of label_triggers. Returns where to go on from. */
const char *labelled_find(Scan *scan, Slice hit);

/* @text without the punctuation at its end that belongs to the sentence or structure round it. */
Slice labelled_trim(const Scan *scan, Slice text);

/* Whether the line ends in a secret's label whose value must be on the next, and that value. */
bool labelled_is_pending(Scan *scan);
void labelled_find_pending(Scan *scan);
