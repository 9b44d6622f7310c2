#pragma once

/* What differs between x86-64 and aarch64. Either can be read on either. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define REGISTER_COUNT 32

typedef struct {
    uint64_t pc;
    uint64_t values[REGISTER_COUNT]; /* by DWARF number */
    uint32_t known;                  /* a bit for each */
} Registers;

/* Where a kernel structure keeps the registers, in 8-byte words. */
typedef struct {
    size_t words;
    size_t pc;
    const uint8_t *order; /* by DWARF number; NULL where that is their order */
} RegisterLayout;

typedef struct {
    const char *name;
    uint16_t machine; /* EM_ */
    size_t register_count;
    const char *const *register_names;
    unsigned sp, fp;
    int link;           /* the link register, or -1 where a call pushes */
    uint32_t preserved; /* the registers that outlive a call */

    RegisterLayout thread;  /* user_regs_struct */
    RegisterLayout context; /* in a signal frame */
    struct {
        size_t context, info, mask, fault_address; /* from sp at the handler's return */
        size_t trap;                               /* the exception's number; 0 where not saved */
    } signal_frame;

    const char *sigreturn; /* the code that a handler returns to */
    size_t sigreturn_size;
    const char *syscall;
    size_t syscall_size;
} Arch;

/* NULL for any other machine. */
const Arch *arch_find(uint16_t machine);
const Arch *arch_native(void);

/* @bytes holds layout->words words. */
Registers arch_registers(const Arch *arch, const RegisterLayout *layout, const uint8_t *bytes);

/* From a user_regs_struct; 0 on aarch64, which keeps it elsewhere. */
uint64_t arch_thread_pointer(const Arch *arch, const uint8_t *bytes);

/* @address without the signature or tag that aarch64 keeps in its top bits. */
uint64_t arch_code_address(const Arch *arch, uint64_t address);

static inline bool registers_get(const Registers *registers, uint64_t number, uint64_t *value)
{
    if (number >= REGISTER_COUNT || !(registers->known >> number & 1))
        return false;
    *value = registers->values[number];
    return true;
}

static inline void registers_set(Registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= 1U << number;
}
