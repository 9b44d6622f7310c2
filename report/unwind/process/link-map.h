#pragma once

#include "report/unwind/process/process.h"

/* Names the mappings from the dynamic linker's list, for a core with no list of files: qemu writes
 * none, and the kernel leaves out one that is too long. */
void link_map_name_mappings(Process *process);
