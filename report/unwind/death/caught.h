#pragma once

/* Which signal a handler was given. The kernel writes that into the signal frame only for
 * SA_SIGINFO, and otherwise leaves whatever was on the stack, so it is checked against the rest of
 * the frame and worked out from the interrupted instruction where it fails. The result's number is
 * 0 if nothing can be told. */

#include "report/unwind/stack/trace.h"

Signal caught_on_stack(Modules *modules, const Interruption *interruption);

/* A signal raised in its own handler is blocked until that returns, and then kills the thread at
 * the very place where the first one struck. This also serves a core that lacks the signal's
 * details, as qemu's do. */
Signal caught_and_returned(Modules *modules);
