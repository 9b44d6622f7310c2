#pragma once

/* From one frame to its caller. libdwfl can do this too, but it neither goes on from a bad pc nor
 * remembers a rule, and a stack that has overflowed uses the same few a quarter of a million
 * times. */

#include "report/unwind/elf/module.h"

typedef struct Stepper Stepper;

typedef enum {
    STEP_CALLER,
    STEP_GUESSED,  /* by the frame pointer, for want of call frame information */
    STEP_SIGNAL,   /* out of a signal frame, to the code that was interrupted */
    STEP_INJECTED, /* to code that was interrupted by a forged call, or a switch of stacks */
    STEP_END,      /* this is the outermost frame */
    STEP_LOST,
} Step;

Stepper *stepper_new(Modules *modules);
void stepper_free(Stepper *stepper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stepper, stepper_free)

/* Turns @registers into the caller's. @exact says that their pc is not a return address. */
Step stepper_step(Stepper *stepper, Registers *registers, bool exact);

/* These need no stack. */
bool stepper_is_outermost(Stepper *stepper, uint64_t return_address);
bool stepper_is_signal_return(Stepper *stepper, uint64_t return_address);
