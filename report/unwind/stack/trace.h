#pragma once

/* One thread's frames, as addresses: walked in memory, or as systemd recorded them. */

#include "report/unwind/stack/step.h"

typedef struct {
    uint64_t pc;
    bool exact;         /* the next instruction to run, not a return address */
    bool signal_return; /* where a handler returns to */
} Frame;

/* A signal frame on the stack. */
typedef struct {
    size_t index;     /* of the frame that was interrupted */
    uint64_t address; /* of what the kernel saved */
    Registers registers;
} Interruption;

typedef struct {
    GArray *frames;         /* of Frame, innermost first */
    GArray *registers;      /* for the first of them, if walked */
    GArray *interruptions;  /* innermost first, if walked */
    const json_t *recorded; /* systemd's frames, if these are those */
    bool complete;          /* it ends in the thread's outermost frame */
    bool too_deep;
    size_t skipped, skipped_at; /* so many frames of a recursion are left out after that one */
} Trace;

/* Memory is left unread where it is far into a compressed core and the recorded frames will do.
 * That is never so with @needs_memory. */
Trace *trace_thread(Modules *modules, Stepper *stepper, size_t index, bool needs_memory);

void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

static inline const Frame *trace_frame(const Trace *trace, size_t index)
{
    return &g_array_index(trace->frames, Frame, index);
}

/* An address inside the instruction that the frame is at. */
static inline uint64_t frame_address(const Frame *frame)
{
    return frame->pc - !(frame->exact || frame->signal_return);
}
