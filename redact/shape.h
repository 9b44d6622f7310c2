#pragma once

/* What a value looks like, taken alone. No shape makes a secret without some context. */

#include "redact/slice.h"

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdefABCDEF"

typedef struct {
    size_t lower;
    size_t upper;
    size_t digits;
    size_t others;
} Shape;

Shape shape_of(Slice text);

/* "word", "Word" or "WORD". */
bool shape_is_word(Slice text);

/* Letters and digits together. */
bool shape_is_mixed(Slice text);

/* Drawn by a machine, rather than put together from words. */
bool shape_is_random(Slice text);

/* Random, at least @shortest long, and in both cases, as no hash in hex or base32 is. */
bool shape_is_opaque(Slice text, size_t shortest);
