#pragma once

/* Traces as the frames of the evidence. */

#include "report/unwind/stack/trace.h"

/* The crashing thread's, with the culprit marked. @blamed is the index of the frame where the
 * trouble began. What is missing goes to @gaps. */
json_t *stack_of_crash(Modules *modules, const Trace *trace, size_t blamed, json_t *gaps);

/* Every other thread's, merged, the most common first. */
json_t *stack_of_others(Modules *modules, Stepper *stepper);
