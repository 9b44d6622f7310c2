#include "report/unwind/death/caught.h"

#include <signal.h>

#include "report/unwind/death/instruction.h"

#define USER_SPACE_END ((uint64_t)1 << 47)
#define TRAP_PAGE_FAULT 14

static uint64_t bit_of(int number)
{
    return number > 0 && number <= 64 ? (uint64_t)1 << (number - 1) : 0;
}

static Signal fault_at(int number, int code, uint64_t address)
{
    return (Signal){number, .has_code = true, .has_address = true, .code = code,
                    .address = address};
}

static Signal refusal(const Process *process, uint64_t address, char access)
{
    const Mapping *mapping = mappings_find(process->mappings, address);
    if (mapping_allows(mapping, access) && (access != 'w' || mapping->permissions[0]))
        return (Signal){0};
    if (process->arch->machine == EM_X86_64 && address + USER_SPACE_END >= 2 * USER_SPACE_END)
        return fault_at(SIGSEGV, SI_KERNEL, 0);
    return fault_at(SIGSEGV, mapping ? SEGV_ACCERR : SEGV_MAPERR, address);
}

/* The fault, among the signals in @likely, that the instruction at @registers must raise. @hint is
 * the last address that the thread faulted on, if it has @faulted. */
static Signal infer(Modules *modules, const Registers *registers, uint64_t likely, bool faulted,
                    uint64_t hint)
{
    const Process *process = modules->process;
    if (!modules_is_code(modules, registers->pc))
        return refusal(process, registers->pc, 'x');
    Instruction instruction = {0};
    if (!instruction_decode(modules, registers, hint, &instruction)) {
        /* capstone 4 does not know the AVX-512 of glibc's string functions. */
        if (likely & bit_of(SIGSEGV) && faulted)
            return refusal(process, hint, likely == bit_of(SIGSEGV) ? 'w' : 'r');
        return likely == bit_of(SIGILL) ? fault_at(SIGILL, ILL_ILLOPN, registers->pc) : (Signal){0};
    }

    const char *access = instruction.access ?: "";
    Signal signal = {0};
    if (instruction.has_address) {
        uint64_t address = hint - instruction.address < 64 ? hint : instruction.address;
        signal = refusal(process, address, g_str_equal(access, "write") ? 'w' : 'r');
        if (!signal.number && likely & bit_of(SIGBUS) &&
            (hint == address || likely == bit_of(SIGBUS)) &&
            mapping_is_file(mappings_find(process->mappings, address)))
            signal = fault_at(SIGBUS, BUS_ADRERR, address);
    }
    if (!signal.number && g_str_equal(access, "call") && process->arch->link < 0)
        signal = refusal(process, registers->values[process->arch->sp] - 8, 'w');
    /* gdb's cores lack the signal mask, but a division by zero needs no other witness. */
    int64_t divisor = 0;
    if (!signal.number && g_str_equal(access, "divide") &&
        (likely & bit_of(SIGFPE) ||
         (instruction_divisor(&instruction, modules->process, registers, &divisor) && !divisor)))
        signal = fault_at(SIGFPE, FPE_INTDIV, registers->pc);
    if (!signal.number && g_str_equal(access, "trap"))
        signal = fault_at(process->arch->link < 0 ? SIGILL : SIGTRAP, 1, registers->pc);
    return signal;
}

static bool fits_frame(const Signal *signal, const Registers *registers, uint64_t fault_address,
                       uint64_t likely)
{
    bool expected = likely & bit_of(signal->number);
    if (signal_was_sent(signal))
        return expected && signal->sender_pid > 0;
    if (!signal_is_fault(signal) || (signal->code > 16 && signal->code != SI_KERNEL))
        return false;
    if (signal->code == SI_KERNEL)
        return expected;
    bool memory = signal->number == SIGSEGV || signal->number == SIGBUS;
    return signal->address == (memory ? fault_address : registers->pc) &&
           (expected || signal->address);
}

static Signal read_frame(Modules *modules, uint64_t frame, const Registers *registers)
{
    Process *process = modules->process;
    const Arch *arch = process->arch;
    uint8_t info[SIGINFO_SIZE] = {0};
    uint64_t mask = 0;
    uint64_t address = 0;
    uint64_t trap = 0;
    if (arch->signal_frame.trap)
        (void)process_read_word(process, frame + arch->signal_frame.trap, &trap);
    (void)process_read(process, frame + arch->signal_frame.info, info, sizeof info);
    (void)process_read_word(process, frame + arch->signal_frame.mask, &mask);
    (void)process_read_word(process, frame + arch->signal_frame.fault_address, &address);

    /* A signal is blocked while its handler runs, unless that is about to raise it again. */
    uint64_t newly_blocked = process_thread(process, 0)->blocked & ~mask;
    uint64_t likely = newly_blocked | bit_of(process->signal.number);
    Signal written = signal_parse(info);
    if (fits_frame(&written, registers, address, likely))
        return written;
    if (fits_frame(&process->handled_fault, registers, address, likely))
        return process->handled_fault;

    /* A thread that is waiting in a system call, or has just made one, did not fault there. */
    Signal inferred = {0};
    if (trap == TRAP_PAGE_FAULT)
        likely |= bit_of(SIGSEGV);
    if (!modules_follows_syscall(modules, registers->pc))
        inferred = infer(modules, registers, newly_blocked ?: likely,
                         address || trap == TRAP_PAGE_FAULT, address);
    if (!inferred.number && __builtin_popcountll(newly_blocked) == 1)
        inferred.number = __builtin_ctzll(newly_blocked) + 1;
    return inferred;
}

Signal caught_on_stack(Modules *modules, const Interruption *interruption)
{
    return read_frame(modules, interruption->address, &interruption->registers);
}

/* The spent frame still lies below the stack pointer, unless it was on an alternate stack. */
static uint64_t find_spent_frame(Process *process, const Registers *registers)
{
    const Arch *arch = process->arch;
    const RegisterLayout *layout = &arch->context;
    uint64_t sp = registers->values[arch->sp];
    size_t sp_word = layout->order ? layout->order[arch->sp] : arch->sp;
    for (uint64_t frame = sp / 16 * 16 - 512; sp - frame < SIGNAL_FRAME_LIMIT; frame -= 16) {
        uint64_t context = frame + arch->signal_frame.context;
        uint64_t saved_pc = 0;
        uint64_t saved_sp = 0;
        if (!process_read_word(process, context + 8 * layout->pc, &saved_pc))
            break;
        if (saved_pc == registers->pc &&
            process_read_word(process, context + 8 * sp_word, &saved_sp) && saved_sp == sp)
            return frame;
    }
    return 0;
}

Signal caught_and_returned(Modules *modules)
{
    Process *process = modules->process;
    const Registers *registers = &process_thread(process, 0)->registers;
    if (!process_signalled_itself(process) && process->signal.has_code)
        return (Signal){0};
    uint64_t frame = find_spent_frame(process, registers);
    if (frame)
        return read_frame(modules, frame, registers);
    if (!signal_can_be_fault(process->signal.number) ||
        modules_follows_syscall(modules, registers->pc))
        return (Signal){0};
    return infer(modules, registers, bit_of(process->signal.number),
                 process->handled_fault.has_address, process->handled_fault.address);
}
