#pragma once

/* DWARF expressions, as far as call frames and scalar arguments use them. */

#include <elfutils/libdw.h>

#include "report/unwind/process/process.h"

typedef struct {
    Process *process;
    const Registers *registers;
    uint64_t cfa;        /* 0 where unknown */
    uint64_t frame_base; /* likewise */
    uint64_t bias;
} Scope;

/* What the expression leaves on its stack, or the register that it names. */
bool expression_evaluate(const Scope *scope, const Dwarf_Op *ops, size_t count, uint64_t *result);

/* The @size bytes, at most 8, of the object that the expression locates. */
bool expression_load(const Scope *scope, const Dwarf_Op *ops, size_t count, size_t size,
                     uint64_t *value);
