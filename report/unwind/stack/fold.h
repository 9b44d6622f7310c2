#pragma once

/* Telling the plumbing from the frames that matter, by symbol and module alone. */

#include "report/unwind/stack/recursion.h"

/* Sets `folded` in @rows. The frames of @trace before @blamed are a handler's, passing on a
 * signal. With @faulted, the fatal signal was a fault. */
void fold_rows(GArray *rows, const Trace *trace, size_t blamed, bool faulted);

/* Whether @row is start-up code that only DWARF can tell from the function it starts. */
bool fold_may_hide_program(const Row *row);

/* Whether the process ended itself from some unknown way below the bug, in a library that is linked
 * in and stripped of its names: its own copy of libc, or Rust's. */
bool fold_missed_plumbing(GArray *rows, const Trace *trace);

/* Folds what lies under the call that a thread waits in, such as pthread_cond_wait(). */
void fold_waiting(GArray *rows);

/* Whether @row is in the C or C++ runtime. */
bool fold_is_runtime(const Row *row);

/* Whether @row is in an interpreter or virtual machine. */
bool fold_is_interpreter(const Row *row);

/* Whether @row is in a statically linked program. */
bool fold_is_static(const Row *row);

/* Whether a fault in @row is more likely its caller's. @function and @file may be NULL. */
bool fold_is_bystander(const Row *row, const char *function, const char *file);
