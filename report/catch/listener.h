#pragma once

/* Copies what a traced process writes to its standard error out of its system calls, so that the
 * terminal can stay its own. A pipe or a second terminal in between would change what isatty(),
 * terminal modes and job control act on, and a seccomp filter would outlast the tracer.
 *
 * Each call then stops the process twice. So a listener has an allowance of calls, and gives up on
 * a process that is too busy. */

#include <sys/ptrace.h>
#include <sys/types.h>

#include "base/json.h"

typedef struct __ptrace_syscall_info SystemCall;
typedef struct Listener Listener;

/* With @tireless it has no allowance: for a process that stops at every call anyway. */
Listener *listener_new(bool tireless);
Listener *listener_ref(Listener *listener);
void listener_unref(Listener *listener);

/* Takes note of a call that thread @tid has just finished. */
void listener_note(Listener *listener, pid_t tid, const SystemCall *entry, const SystemCall *exit);

/* False for NULL, and once it has given up. */
bool listener_listens(const Listener *listener);

/* As transcript_take_lines(), or NULL unless it listens. */
json_t *listener_take_lines(Listener *listener, int64_t time, size_t most);
