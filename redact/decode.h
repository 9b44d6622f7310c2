#pragma once

/* Undoes the encodings that hide labels and word boundaries, remembering where each byte came
 * from, so that what is found in the decoded text can be masked in the original. */

#include "redact/slice.h"

typedef struct {
    GString *text;
    GArray *origins; /* a Slice of the original for each byte */
} Decoded;

void decoded_free(Decoded *decoded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoded, decoded_free)

/* Where @place, a non-empty part of the decoded text, came from. */
Slice decoded_origin(const Decoded *decoded, Slice place);

/* Without terminal colour codes, raw or escaped. NULL if there are none. */
Decoded *decode_colours(Slice text);

/* With one layer of backslash escapes, percent-encoding and XML entities undone. NULL if there is
 * none. */
Decoded *decode_escapes(Slice text);

/* The text that the start of @text spells in base64 or hex, with the end of that in @end. NULL if
 * it spells none. */
GString *decode_opaque(Slice text, const char **end);
