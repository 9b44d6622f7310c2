#pragma once

/* Telling the plumbing from the frames that matter, by symbol and module alone. */

#include "report/unwind/stack/recursion.h"

/* Sets `folded` in @rows. The frames of @trace before @blamed are a handler's, passing on a
 * signal. */
void fold_rows(GArray *rows, const Trace *trace, size_t blamed);

/* Whether a fault in @file, which may be NULL, of @module is more likely its caller's. */
bool fold_is_bystander(const Module *module, const char *file);
