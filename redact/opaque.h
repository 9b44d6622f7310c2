#pragma once

/* Long runs of digits with no label. Crash evidence is full of them, so randomness alone never
 * makes a secret: it takes a prefix such as vendors use, or talk of credentials nearby. */

#include "redact/scan.h"

/* @word is a whole run of letters and digits. Returns the end of the run that it judged. */
const char *opaque_find(Scan *scan, Slice word);
