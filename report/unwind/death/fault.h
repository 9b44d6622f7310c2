#pragma once

/* What began the crash: the fatal signal itself, or an earlier one that a handler passed on. */

#include "report/unwind/stack/trace.h"

/* Sets "signal", "fault", "in_handler" and "mappings" in @evidence. Returns the index in @trace of
 * the frame that the first signal interrupted. */
size_t fault_describe(Modules *modules, const Trace *trace, json_t *evidence);
