#pragma once

/* The lines of a private key, each of which may have a log's prefix. */

#include "redact/scan.h"

/* What the lines before left open. Starts as zeros. */
typedef struct {
    enum {
        ARMOUR_NONE,
        ARMOUR_PRIVATE,
        ARMOUR_PUBLIC,
    } armour;
    size_t column;     /* where the last line's material began */
    size_t lines;      /* of material so far */
    uint64_t identity; /* the same for all lines of one key, and for no other */
} KeyState;

void private_key_find(Scan *scan, KeyState *state);
