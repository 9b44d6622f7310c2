#include "report/unwind/process/arch.h"

#include <elf.h>

#include "report/unwind/process/bytes.h"

static const char *const x86_names[] = {"rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp",
                                        "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
static const uint8_t x86_thread[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
static const uint8_t x86_context[] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7};

static const Arch x86_64 = {
    .name = "x86-64",
    .machine = EM_X86_64,
    .register_count = G_N_ELEMENTS(x86_names),
    .register_names = x86_names,
    .sp = 7,
    .fp = 6,
    .link = -1,
    .preserved = 0xf048, /* rbx, rbp, r12 to r15 */
    .thread = {.words = 27, .pc = 16, .order = x86_thread},
    .context = {.words = 17, .pc = 16, .order = x86_context},
    .signal_frame = {.context = 40, .info = 304, .mask = 296, .fault_address = 216, .trap = 200},
    .sigreturn = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05", /* mov $15, %rax; syscall */
    .sigreturn_size = 9,
    .syscall = "\x0f\x05",
    .syscall_size = 2,
};

static const char *const arm_names[] = {
    "x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10",
    "x11", "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21",
    "x22", "x23", "x24", "x25", "x26", "x27", "x28", "x29", "x30", "sp",
};

static const Arch aarch64 = {
    .name = "aarch64",
    .machine = EM_AARCH64,
    .register_count = G_N_ELEMENTS(arm_names),
    .register_names = arm_names,
    .sp = 31,
    .fp = 29,
    .link = 30,
    .preserved = 0x3ff80000, /* x19 to x29 */
    .thread = {.words = 34, .pc = 32},
    .context = {.words = 33, .pc = 32},
    .signal_frame = {.context = 312, .info = 0, .mask = 168, .fault_address = 304},
    .sigreturn = "\x68\x11\x80\xd2\x01\x00\x00\xd4", /* mov x8, #139; svc #0 */
    .sigreturn_size = 8,
    .syscall = "\x01\x00\x00\xd4",
    .syscall_size = 4,
};

const Arch *arch_find(uint16_t machine)
{
    if (machine == EM_AARCH64)
        return &aarch64;
    return machine == EM_X86_64 ? &x86_64 : NULL;
}

const Arch *arch_native(void)
{
#ifdef __aarch64__
    return &aarch64;
#else
    return &x86_64;
#endif
}

Registers arch_registers(const Arch *arch, const RegisterLayout *layout, const uint8_t *bytes)
{
    Registers registers = {.pc = load64(bytes + 8 * layout->pc)};
    for (unsigned i = 0; i < arch->register_count; i++) {
        size_t word = layout->order ? layout->order[i] : i;
        registers_set(&registers, i, load64(bytes + 8 * word));
    }
    return registers;
}

uint64_t arch_thread_pointer(const Arch *arch, const uint8_t *bytes)
{
    const size_t fs_base = 21;
    return arch == &x86_64 ? load64(bytes + 8 * fs_base) : 0;
}

uint64_t arch_code_address(const Arch *arch, uint64_t address)
{
    return arch == &aarch64 ? address & (((uint64_t)1 << 48) - 1) : address;
}
