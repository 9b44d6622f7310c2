#pragma once

#include "report/unwind/stack/trace.h"

/* Adds "arguments" and "source" to @frame, which is entry @place of the @places of frame @index.
 * Only scalars are read, and no pointer is followed. */
void deep_add(json_t *frame, Module *module, const Trace *trace, size_t index, GArray *places,
              size_t place);
