#pragma once

/* Stacks in the form that a report has them. Raw. */

#include "report/report.h"

/* The crashing thread's frames: the unwinder's, or where it failed those that systemd recorded. */
json_t *frames_of_crash(const Findings *findings);

/* [{count, tids, stack}] */
json_t *frames_of_other_threads(const Findings *findings);

/* The marked frame of @stack, borrowed, or NULL. */
json_t *frames_culprit(const json_t *stack);
