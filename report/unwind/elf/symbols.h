#pragma once

/* Names from symbol tables, which cost next to nothing beside DWARF. Addresses are the
 * process's, and @module may be NULL. */

#include "report/unwind/elf/module.h"

/* The readable name of the function that spans @address, or NULL: never merely the nearest. */
char *symbols_function(Module *module, uint64_t address);

/* The address of the variable @name, or 0. */
uint64_t symbols_variable(Module *module, const char *name);
