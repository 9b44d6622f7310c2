#include "report/unwind/stack/goroutine.h"

#define X86_R14 14
#define ARM_X28 28
#define THREAD_WORDS 32

/* The start of runtime.g. Go's assembly and debuggers rely on it, so it does not change. */
typedef struct {
    uint64_t stack_low, stack_high;
    uint64_t guards[2], panic, defer;
    uint64_t thread; /* its runtime.m */
    uint64_t sp, pc;
} Goroutine;

bool goroutine_resume(Process *process, Registers *registers)
{
    const Arch *arch = process->arch;
    uint64_t address = 0;
    Goroutine current;
    uint64_t words[THREAD_WORDS];
    if (!registers_get(registers, arch->machine == EM_X86_64 ? X86_R14 : ARM_X28, &address) ||
        !process_peek(process, address, &current, sizeof current) ||
        !process_peek(process, current.thread, words, sizeof words))
        return false;

    /* A thread names its system stack first. Where it names its goroutine varies by release. */
    uint64_t sp = registers->values[arch->sp];
    for (size_t i = 1; i < THREAD_WORDS; i++) {
        Goroutine found;
        uint64_t top = 0;
        if (words[i] == words[0] || !process_peek(process, words[i], &found, sizeof found) ||
            found.thread != current.thread || found.sp < found.stack_low ||
            found.sp >= found.stack_high || (found.stack_low <= sp && sp < found.stack_high) ||
            !process_peek(process, found.sp, &top, sizeof top))
            continue;
        *registers = (Registers){.pc = found.pc};
        registers_set(registers, arch->sp, found.sp);
        return true;
    }
    return false;
}
