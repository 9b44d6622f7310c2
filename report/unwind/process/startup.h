#pragma once

#include "report/unwind/process/process.h"

/* Sets "arguments" and "environment" in @description from the top of the main stack, where the
 * kernel put them. Without that, the arguments are the 80 bytes in the core's notes. */
void startup_describe(Process *process, json_t *description);
