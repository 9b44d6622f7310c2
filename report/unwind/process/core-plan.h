#pragma once

/* Which pages of a compressed core to keep as they go by, so that one pass is enough. A wrong
 * guess costs a second pass, never a wrong answer. */

#include "report/unwind/process/core.h"

/* From the program headers alone. */
void core_plan_blindly(Core *core);

/* From the registers and mappings. */
void core_plan(Core *core, const Process *process);
