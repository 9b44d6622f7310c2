#pragma once

/* A module's DWARF, opened on first use. */

#include "report/unwind/elf/module.h"

typedef struct DebugInfo DebugInfo;

void debug_info_free(DebugInfo *info);

/* NULL if the module has none, or the request forbids it. */
Dwarf *module_dwarf(Module *module);

/* The compilation unit with the code at @address, which is the module's own. */
bool module_unit(Module *module, uint64_t address, Dwarf_Die *unit);
