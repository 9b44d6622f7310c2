#pragma once

/* Follows a process and all that it starts, under ptrace.
 *
 * A crash is looked at when the kernel holds the process at its exit. Its death is certain by
 * then, yet its registers and memory are whole, and signals that it handles cost next to nothing.
 */

#include "report/unwind/client.h"

typedef struct {
    /* A process is dying of a signal that dumps core, and is held until this returns. */
    void (*crashed)(const Crash *crash, const StoppedProcess *process, void *data);

    /* A set-user-ID program was started, which gains nothing while it is traced. */
    void (*denied_privileges)(const char *path, void *data);

    void *data;
} TraceHandlers;

/* Begins to trace @child, which must not have started its program yet. */
bool trace_seize(pid_t child, GError **error);

/* Returns the wait status of @child once it has ended, be it traced or not. */
int trace_until_exit(pid_t child, const TraceHandlers *handlers);

bool signal_dumps_core(int signal);
