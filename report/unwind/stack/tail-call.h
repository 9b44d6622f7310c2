#pragma once

/* A function that ends by jumping to another leaves no frame, but the call to it is still in its
 * caller's code. */

#include "report/unwind/stack/recursion.h"

/* Where the function that @caller called jumped away, as from places_find(), if that function is
 * not @callee's; else NULL. Its line is 0 if it has several such jumps that fit. */
GArray *tail_call_find(const Trace *trace, const Row *caller, const Row *callee, uint64_t *address);
