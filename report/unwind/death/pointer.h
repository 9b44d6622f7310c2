#pragma once

/* What the bits of a bad pointer say of where it came from. */

#include "report/unwind/process/process.h"

/* "freed" if it is what malloc leaves in a free block, "truncated" if it is the low half of a good
 * pointer, or NULL. */
const char *pointer_origin(const Process *process, uint64_t pointer);
