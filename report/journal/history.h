#pragma once

/* How often a bug has struck. */

#include "report/journal/journal.h"

/* Sightings up to and including @crash, so that a report reads the same later. Raw:
 *   {count, count_this_boot, first_seen, by: "signature"|"program"}
 * "program" says that the recorded stacks were too poor to tell its bugs apart, or too many.
 * @first_seen gets that time in microseconds. */
json_t *history_of(Journal *journal, const Crash *crash, int64_t *first_seen);
