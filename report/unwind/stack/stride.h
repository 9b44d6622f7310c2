#pragma once

/* Passing over a runaway recursion without walking it: its rounds are all of one size, so their
 * return addresses can be checked where they lie. */

#include "report/unwind/stack/trace.h"

/* @frames have been walked, and @registers are those of the next. If they end in a recursion, this
 * moves @registers up by whole rounds, and returns how many frames those hold. */
size_t stride_skip(Process *process, Stepper *stepper, const GArray *frames, Registers *registers);
