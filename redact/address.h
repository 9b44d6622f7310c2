#pragma once

/* IP, hardware and e-mail addresses: found loosely, checked by a parser, and spared where they
 * identify nobody or are something else in disguise. Each returns where to go on from. */

#include "redact/scan.h"

/* @word is a whole run of letters and digits. */
const char *address_find(Scan *scan, Slice word);

const char *email_find(Scan *scan, const char *at_sign);
