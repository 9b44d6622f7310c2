#pragma once

/* A traced process, read through /proc. Any of its threads' IDs names it. */

#include "report/crash.h"

/* The file @name of thread @tid, or NULL. @size may be NULL. */
char *process_read(pid_t tid, const char *name, size_t *size);

/* The IDs of its threads, as pid_t. */
GArray *process_threads(pid_t tid);

/* Whether the kernel has begun to dump a core for this very thread. */
bool process_thread_dumps(pid_t tid);

/* Whether this thread will never stop for its tracer again. */
bool process_thread_ended(pid_t tid);

/* Whether it runs a program that was built with a leak checker. */
bool process_checks_leaks(pid_t tid);

/* Whether it may be a Rust or Go program, whose panic leaves words on standard error alone. */
bool process_may_panic(pid_t tid);

/* The first thread of its process or, if it is that thread, of its parent. */
pid_t process_origin(pid_t tid);

/* The path of its program if that would have gained privileges, had it not been traced. */
char *process_denied_privileges(pid_t tid);

/* All that systemd-coredump would have recorded of it. */
Crash *process_describe(pid_t tid, int signal);
