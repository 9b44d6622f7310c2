#pragma once

/* Long runs of digits with no label. Crash evidence is full of them, so it takes more than
 * randomness to make a secret: both cases of letter, which no hash in hex has, and then a prefix
 * such as vendors use, talk of credentials nearby, or great length with nothing to explain it. */

#include "redact/scan.h"

/* @word is a whole run of letters and digits. Returns the end of the run that it judged. */
const char *opaque_find(Scan *scan, Slice word);
