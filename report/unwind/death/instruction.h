#pragma once

/* The machine instruction at an address, decoded by capstone where that is installed. */

#include "report/unwind/elf/module.h"

typedef struct {
    char text[200];
    size_t size;
    const char *access;       /* as in the evidence, or NULL */
    int base, index, divisor; /* DWARF register numbers, or -1 */
    bool has_address;
    uint64_t address;    /* where its memory operand points */
    size_t operand_size; /* of the divisor, in bytes */
} Instruction;

/* Loads capstone, the first time. */
bool instruction_can_decode(void);

/* Of two memory operands, the one nearer to @hint is taken. */
bool instruction_decode(Modules *modules, const Registers *registers, uint64_t hint,
                        Instruction *instruction);

/* Whether @pc is at one of the AVX-512 comparisons in glibc's string functions, which only read.
 * capstone 4 cannot decode them. */
bool instruction_is_vector_comparison(Modules *modules, uint64_t pc);

/* The indirect call that has just led to @registers, if one did. */
bool instruction_decode_call(Modules *modules, const Registers *registers, Instruction *call);

/* What it divides by, if it divides and that can be read. */
bool instruction_divisor(const Instruction *instruction, Process *process,
                         const Registers *registers, int64_t *divisor);

json_t *instruction_describe(const Instruction *instruction, Process *process,
                             const Registers *registers);
