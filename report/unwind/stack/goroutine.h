#pragma once

/* Go's runtime dies on a thread's system stack, away from the goroutine that is to blame. */

#include "report/unwind/process/process.h"

/* Turns @registers, of a function that switched to the system stack, into those that the goroutine
 * left off with. It reads only what is at hand, never going back in a compressed core. */
bool goroutine_resume(Process *process, Registers *registers);
