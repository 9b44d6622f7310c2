#pragma once

/* What the evidence lacks, why, and what to do about it. */

#include "report/unwind/stack/trace.h"

#define RERUN_REMEDY "make it crash again under 'pulsar catch -- COMMAND'"

/* Adds {what, why, remedy} to the list @gaps and returns it, borrowed. @remedy may be NULL. */
json_t *gaps_add(json_t *gaps, const char *what, const char *remedy, const char *why, ...)
    G_GNUC_PRINTF(4, 5);

/* Each of these adds one if there is cause. */
void gaps_add_module(json_t *gaps, const Module *module);
void gaps_add_stack_end(json_t *gaps, Modules *modules, const Trace *trace, bool in_start_up);
void gaps_add_core(json_t *gaps, const Modules *modules);
