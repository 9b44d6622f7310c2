#pragma once

/* Follows a process and all that it starts, under ptrace.
 *
 * A crash is looked at when the kernel holds the process at its exit. Its death is certain by
 * then, yet its registers and memory are whole, and signals that it handles cost next to nothing.
 */

#include "report/catch/listener.h"
#include "report/unwind/client.h"

typedef struct {
    /* A process is dying of a signal that dumps core, and is held until this returns. @listener
     * may be NULL. */
    void (*crashed)(const Crash *crash, const StoppedProcess *process, Listener *listener,
                    void *data);

    /* A set-user-ID program was started, which gains nothing while it is traced. */
    void (*denied_privileges)(const char *path, void *data);

    void *data;
} TraceHandlers;

/* Begins to trace @child, which must not have started its program yet. */
bool trace_seize(pid_t child, GError **error);

/* Returns the wait status of @child once it has ended, be it traced or not. With @listens,
 * it and those of its descendants whose last words need one get a Listener. */
int trace_until_exit(pid_t child, bool listens, const TraceHandlers *handlers);

bool signal_dumps_core(int signal);
