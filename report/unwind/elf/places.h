#pragma once

/* Where in the source an address is, by DWARF. */

#include "report/unwind/elf/module.h"

typedef struct {
    char *function; /* each may be missing */
    char *file;
    int line;
    bool has_scope;
    Dwarf_Die scope; /* the function, or the inlined copy of it */
} Place;

/* A Place for each function at the process's @address: those inlined, innermost first, then the
 * real one. NULL where DWARF says nothing. */
GArray *places_find(Module *module, uint64_t address);
