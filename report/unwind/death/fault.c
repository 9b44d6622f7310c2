#include "report/unwind/death/fault.h"

#include <seccomp.h>
#include <signal.h>

#include "report/unwind/death/caught.h"
#include "report/unwind/death/instruction.h"
#include "report/unwind/death/pointer.h"
#include "report/unwind/gaps.h"

#define CODE_SECCOMP 1 /* SYS_SECCOMP, which glibc 2.36 lacks */
#define AT_SP_REACH UINT64_C(4096)

static json_t *describe_signal(const Signal *signal, const Arch *arch)
{
    json_t *description = json_pack("{si}", "number", signal->number);
    if (signal->has_code)
        json_set_int(description, "code", signal->code);
    if (signal->has_address)
        json_set_int(description, "address", (int64_t)signal->address);
    if (signal_was_sent(signal)) {
        json_set_int(description, "sender_pid", signal->sender_pid);
        json_set_int(description, "sender_uid", signal->sender_uid);
    }
    if (signal->number == SIGSYS && signal->code == CODE_SECCOMP) {
        g_autofree char *name = seccomp_syscall_resolve_num_arch(
            arch->machine == EM_X86_64 ? SCMP_ARCH_X86_64 : SCMP_ARCH_AARCH64, signal->syscall);
        json_set_int(description, "syscall", signal->syscall);
        if (name)
            json_set_text(description, "syscall_name", name);
    }
    return description;
}

static bool has_just_returned(Modules *modules, const Registers *registers)
{
    Process *process = modules->process;
    const Arch *arch = process->arch;
    uint64_t popped = 0;
    if (arch->link >= 0)
        return registers->values[arch->link] == registers->pc;
    /* Zeros below the stack pointer are common, and a tail call leaves its caller's way back. */
    uint64_t top = 0;
    if (!registers->pc && process_read_word(process, registers->values[arch->sp], &top) &&
        modules_is_code(modules, top))
        return false;
    return process_read_word(process, registers->values[arch->sp] - 8, &popped) &&
           popped == registers->pc;
}

static bool find_instruction(Modules *modules, const Signal *signal, const Registers *registers,
                             Instruction *instruction)
{
    if (modules_is_code(modules, registers->pc)) {
        /* x86 reports a breakpoint once it has run. */
        Registers at = *registers;
        at.pc -= signal->number == SIGTRAP && signal->code == SI_KERNEL;
        if (instruction_decode(modules, &at, signal->address, instruction))
            return true;
        *instruction = (Instruction){.access = "read", .base = -1, .index = -1, .divisor = -1};
        return instruction_is_vector_comparison(modules, at.pc);
    }
    if (instruction_decode_call(modules, registers, instruction))
        return true;
    *instruction = (Instruction){.access = "return", .base = -1, .index = -1, .divisor = -1};
    return has_just_returned(modules, registers);
}

static json_t *describe_mapping(Modules *modules, const Mapping *mapping)
{
    /* gcore gives no permissions for the unchanged parts of files, which it leaves out. */
    const char *permissions = mapping->permissions;
    if (!permissions[0])
        permissions = modules_is_code(modules, mapping->start) ? "r-xp" : "r--p";
    return json_pack("{sI sI so sI so*}", "start", (json_int_t)mapping->start, "end",
                     (json_int_t)mapping->end, "permissions", json_text(permissions), "offset",
                     (json_int_t)mapping->offset, "path",
                     mapping->path ? json_text(mapping->path) : NULL);
}

static json_t *describe_mappings(Modules *modules, const uint64_t *addresses, size_t count)
{
    const GArray *mappings = modules->process->mappings;
    json_t *list = json_array();
    for (size_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        uint64_t from = i > 0 ? mapping[-1].start : 0;
        uint64_t to = i + 1 < mappings->len ? mapping[1].end : UINT64_MAX;
        bool near = false;
        for (size_t j = 0; j < count; j++)
            near |= from <= addresses[j] && addresses[j] < to;
        if (near)
            json_array_append_new(list, describe_mapping(modules, mapping));
    }
    return list;
}

/* Which instruction of a runaway recursion met the end of the stack is chance, and not worth the
 * time that the disassembler takes to load. */
static bool ran_away(const Trace *trace, const Signal *signal, uint64_t sp)
{
    return trace->skipped && signal->address - (sp - AT_SP_REACH) < 2 * AT_SP_REACH;
}

static void describe_fault(Modules *modules, const Trace *trace, const Signal *signal,
                           const Registers *registers, json_t *fault, json_t *evidence)
{
    const Arch *arch = modules->process->arch;
    json_t *values = json_object();
    for (size_t i = 0; i < arch->register_count; i++)
        json_set_int(values, arch->register_names[i], (int64_t)registers->values[i]);
    json_object_set_new(fault, "registers", values);
    json_set_int(fault, "pc", (int64_t)registers->pc);
    json_set_int(fault, "sp", (int64_t)registers->values[arch->sp]);

    Instruction instruction = {0};
    bool telling = !ran_away(trace, signal, registers->values[arch->sp]);
    if (telling && find_instruction(modules, signal, registers, &instruction))
        json_object_set_new(fault, "instruction",
                            instruction_describe(&instruction, modules->process, registers));
    else if (telling && !instruction_can_decode())
        gaps_add(json_object_get(evidence, "gaps"), "the faulting instruction",
                 "install the capstone library", "the disassembler is not installed");

    uint64_t base = instruction.has_address && instruction.base >= 0
                        ? registers->values[instruction.base]
                        : signal->address;
    const char *origin = pointer_origin(modules->process, base);
    if (origin)
        json_set_text(fault, "origin", origin);
    const uint64_t addresses[] = {signal->address, registers->pc, registers->values[arch->sp], base,
                                  instruction.has_address ? instruction.address : registers->pc};
    json_object_set_new(evidence, "mappings",
                        describe_mappings(modules, addresses, G_N_ELEMENTS(addresses)));
}

/* A handler of, say, SIGTERM that goes on to fail has a bug of its own. */
static bool began_crash(const Process *process, const Signal *caught)
{
    bool deadly = caught->number == process->signal.number || caught->number == SIGABRT ||
                  signal_can_be_fault(caught->number);
    return signal_is_fault(caught) ||
           (deadly && signal_was_sent(caught) && caught->sender_pid != process->pid);
}

static void describe_first(Modules *modules, const Trace *trace, const Signal *signal,
                           const Registers *registers, bool reraised, json_t *evidence)
{
    json_t *fault = describe_signal(signal, modules->process->arch);
    json_set_bool(fault, "reraised", reraised);
    if (signal_is_fault(signal))
        describe_fault(modules, trace, signal, registers, fault, evidence);
    json_object_set_new(evidence, "fault", fault);
}

/* Recorded frames show that a handler ran, but not why. */
static size_t describe_recorded_handler(const Process *process, const Trace *trace,
                                        json_t *evidence)
{
    size_t blamed = 0;
    for (size_t i = 0; trace->recorded && i < trace->frames->len; i++) {
        if (trace_frame(trace, i)->signal_return) {
            json_set_int(evidence, "in_handler", -1);
            blamed = signal_can_be_fault(process->signal.number) ? i + 1 : 0;
        }
    }
    return blamed;
}

size_t fault_describe(Modules *modules, const Trace *trace, json_t *evidence)
{
    const Process *process = modules->process;
    const Signal *fatal = &process->signal;
    const Registers *registers = &process_thread(process, 0)->registers;
    if (registers->known && fatal->number)
        json_object_set_new(evidence, "signal", describe_signal(fatal, process->arch));

    for (size_t i = trace->interruptions->len; i-- > 0;) {
        const Interruption *interruption = &g_array_index(trace->interruptions, Interruption, i);
        Signal caught = caught_on_stack(modules, interruption);
        json_set_int(evidence, "in_handler", caught.number ?: -1);
        if (began_crash(process, &caught)) {
            describe_first(modules, trace, &caught, &interruption->registers, true, evidence);
            return interruption->index;
        }
    }

    if (registers->known && signal_is_fault(fatal)) {
        describe_first(modules, trace, fatal, registers, false, evidence);
        return 0;
    }
    Signal caught = registers->known ? caught_and_returned(modules) : (Signal){0};
    if (began_crash(process, &caught))
        describe_first(modules, trace, &caught, registers, fatal->has_code, evidence);
    return describe_recorded_handler(process, trace, evidence);
}
