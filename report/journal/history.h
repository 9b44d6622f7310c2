#pragma once

/* Which crashes are the same bug, and how often it has struck. */

#include "report/journal/journal.h"

/* Eight hex digits, stable across runs and ASLR, and the same that `doctor crashes` shows.
 * @stack is the unwinder's, for crashes with no journal entry; it may be NULL. */
char *signature_of(const Crash *crash, const json_t *stack);

/* The innermost recorded frame that counts towards the signature: a function, or a module and
 * offset. Raw; NULL if there is none. */
char *signature_place(const Crash *crash);

/* Sightings up to and including @crash, so that a report reads the same later. Raw:
 *   {count, count_this_boot, first_seen, by: "signature"|"program"}
 * "program" says that the recorded stacks were too poor to tell its bugs apart, or too many.
 * @first_seen gets that time in microseconds. */
json_t *history_of(Journal *journal, const Crash *crash, int64_t *first_seen);
