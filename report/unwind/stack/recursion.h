#pragma once

/* Which frames of a trace to show: recursion once, and both ends of what is still too long. */

#include "report/unwind/stack/trace.h"

#define LONGEST_CYCLE 48

typedef struct {
    size_t index;   /* in the trace */
    size_t cycle;   /* if not 0: this many frames, from this one, */
    size_t repeats; /* stand for so many rounds */

    /* Left for the caller to fill in. */
    Module *module;
    const char *module_name; /* the journal may know it where there is no module */
    char *symbol;
    bool interrupted; /* by a signal, rather than in a call */
    const char *folded;
} Row;

/* An array of Row. @omitted counts the frames that no row stands for. */
GArray *recursion_collapse(const Trace *trace, size_t *omitted);
