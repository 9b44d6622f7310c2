#include "report/unwind/stack/step.h"

#include <dwarf.h>
#include <stdlib.h>

#include "report/unwind/elf/debug-info.h"
#include "report/unwind/elf/symbols.h"
#include "report/unwind/process/bytes.h"
#include "report/unwind/stack/expression.h"
#include "report/unwind/stack/goroutine.h"

#define RULE_LIMIT 16384
#define RECENT_RULES 61
#define PLAIN_REACH 128

typedef struct {
    unsigned number;
    Dwarf_Op *ops;
    size_t count;
    Dwarf_Op room[3];
    uint64_t below; /* how far below the frame address it was pushed, or 0 */
} Saved;

/* How to leave the frame at one address. */
typedef struct {
    uint64_t address;
    Dwarf_Frame *frame; /* NULL without call frame information */
    bool signal_return, outermost;
    bool switched; /* from a goroutine's stack to this one */
    bool injected; /* no call led here: its return address is the instruction it interrupted */
    Dwarf_Op *cfa;
    size_t cfa_count;
    Saved return_address; /* no operations: it is still in the link register */
    size_t saved_count;
    Saved saved[12];
    uint64_t pushed; /* if not 0, all is within so many bytes below the frame address */
} Rule;

struct Stepper {
    Modules *modules;
    Process *process;
    GHashTable *rules; /* by address */
    const Rule *recent[RECENT_RULES];
};

static void rule_free(void *rule)
{
    free(((Rule *)rule)->frame);
    g_free(rule);
}

Stepper *stepper_new(Modules *modules)
{
    Stepper *stepper = g_new0(Stepper, 1);
    *stepper =
        (Stepper){modules, modules->process, g_hash_table_new_full(NULL, NULL, NULL, rule_free)};
    return stepper;
}

void stepper_free(Stepper *stepper)
{
    g_hash_table_unref(stepper->rules);
    g_free(stepper);
}

static Dwarf_Frame *find_frame(Module *module, uint64_t address)
{
    if (!module->tried_cfi && module->file)
        module->cfi = dwarf_getcfi_elf(module->file->elf);
    module->tried_cfi = true;

    Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(module->cfi, address - module->bias, &frame) == 0)
        return frame;
    /* Go, and C built without unwind tables. */
    if (elf_file_section(module->debug ?: module->file, ".debug_frame") &&
        dwarf_cfi_addrframe(dwarf_getcfi(module_dwarf(module)), address - module->bias, &frame) ==
            0)
        return frame;
    return NULL;
}

static bool find_saved(Dwarf_Frame *frame, unsigned number, Saved *saved)
{
    saved->number = number;
    if (dwarf_frame_register(frame, (int)number, saved->room, &saved->ops, &saved->count) != 0)
        return false;
    const Dwarf_Op *ops = saved->ops;
    bool plain = saved->count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
                 ops[1].atom == DW_OP_plus_uconst && -ops[1].number - 8 <= PLAIN_REACH - 8;
    saved->below = plain ? -ops[1].number : 0;
    return true;
}

static uint64_t find_pushed(const Rule *rule)
{
    uint64_t pushed = rule->return_address.below;
    for (size_t i = 0; i < rule->saved_count && pushed; i++)
        pushed = rule->saved[i].below ? MAX(pushed, rule->saved[i].below) : 0;
    return rule->cfa_count == 1 && rule->cfa->atom == DW_OP_bregx ? pushed : 0;
}

static bool read_rule(Rule *rule, const Arch *arch)
{
    int column = dwarf_frame_info(rule->frame, NULL, NULL, NULL);
    if (column < 0 || dwarf_frame_cfa(rule->frame, &rule->cfa, &rule->cfa_count) != 0 ||
        !find_saved(rule->frame, column, &rule->return_address))
        return false;
    rule->outermost = rule->return_address.count == 0 && rule->return_address.ops;

    for (unsigned number = 0; number < arch->register_count; number++) {
        Saved *saved = &rule->saved[rule->saved_count];
        if (arch->preserved >> number & 1 && find_saved(rule->frame, number, saved))
            rule->saved_count += saved->count > 0;
    }
    rule->pushed = find_pushed(rule);
    return true;
}

/* Go's runtime switches stacks and forges calls, and its frame information says neither. */
static void amend_for_go(Rule *rule, Module *module)
{
    if (!elf_file_section(module->file, ".go.buildinfo"))
        return;
    g_autofree char *function = symbols_function(module, rule->address);
    rule->switched = name_is_any(function, stack_switches);
    rule->outermost |= name_is_any(function, scheduler_entries);
    rule->injected = name_is_any(function, forged_calls);
}

static bool has_sigreturn(Stepper *stepper, uint64_t address)
{
    const Arch *arch = stepper->process->arch;
    uint8_t code[16];
    return modules_is_code(stepper->modules, address) &&
           modules_peek_code(stepper->modules, address, code, arch->sigreturn_size) &&
           memcmp(code, arch->sigreturn, arch->sigreturn_size) == 0;
}

/* A return address may be past the end of its function, so the call before it is looked up. */
static const Rule *find_rule(Stepper *stepper, uint64_t pc, bool exact)
{
    uint64_t address = pc - !exact;
    const Rule **recent = &stepper->recent[address % RECENT_RULES];
    if (!*recent || (*recent)->address != address)
        *recent = g_hash_table_lookup(stepper->rules, GSIZE_TO_POINTER(address));
    if (*recent)
        return *recent;
    if (g_hash_table_size(stepper->rules) == RULE_LIMIT) {
        g_hash_table_remove_all(stepper->rules);
        memset((void *)stepper->recent, 0, sizeof stepper->recent);
    }

    Rule *rule = g_new0(Rule, 1);
    rule->address = address;
    Module *module = modules_find(stepper->modules, address);
    rule->signal_return = has_sigreturn(stepper, pc);
    rule->frame = module && !rule->signal_return ? find_frame(module, address) : NULL;
    if (rule->frame && !read_rule(rule, stepper->process->arch))
        g_clear_pointer(&rule->frame, free);
    if (rule->frame)
        amend_for_go(rule, module);
    g_hash_table_insert(stepper->rules, GSIZE_TO_POINTER(address), rule);
    return rule;
}

static void become_caller(const Arch *arch, Registers *registers, uint64_t pc, uint64_t sp)
{
    registers->known &= arch->preserved;
    registers->pc = arch_code_address(arch, pc);
    registers_set(registers, arch->sp, sp);
}

/* The usual frame, in one read: an overflowed stack has up to half a million. */
static bool step_over_pushes(Process *process, const Rule *rule, Registers *registers)
{
    uint64_t cfa = 0;
    uint8_t bytes[PLAIN_REACH];
    if (!rule->pushed || !registers_get(registers, rule->cfa->number, &cfa))
        return false;
    cfa += rule->cfa->number2;
    if (!process_read(process, cfa - rule->pushed, bytes, rule->pushed))
        return false;
    const uint8_t *top = bytes + rule->pushed;
    become_caller(process->arch, registers, load64(top - rule->return_address.below), cfa);
    for (const Saved *saved = rule->saved; saved < rule->saved + rule->saved_count; saved++)
        registers_set(registers, saved->number, load64(top - saved->below));
    return true;
}

static Step step_by_rule(Process *process, const Rule *rule, Registers *registers)
{
    if (step_over_pushes(process, rule, registers))
        return registers->pc ? STEP_CALLER : STEP_END;

    const Registers callee = *registers;
    Scope scope = {process, &callee};
    uint64_t cfa = 0;
    if (!expression_evaluate(&scope, rule->cfa, rule->cfa_count, &cfa))
        return STEP_LOST;
    scope.cfa = cfa;

    const Saved *link = &rule->return_address;
    uint64_t pc = 0;
    if (link->count ? !expression_load(&scope, link->ops, link->count, 8, &pc)
                    : !registers_get(&callee, link->number, &pc))
        return STEP_LOST;
    become_caller(process->arch, registers, pc, cfa);

    for (const Saved *saved = rule->saved; saved < rule->saved + rule->saved_count; saved++) {
        uint64_t value = 0;
        if (expression_load(&scope, saved->ops, saved->count, 8, &value))
            registers_set(registers, saved->number, value);
        else
            registers->known &= ~(1U << saved->number);
    }
    return registers->pc ? STEP_CALLER : STEP_END;
}

static Step step_out_of_signal(Process *process, Registers *registers)
{
    const Arch *arch = process->arch;
    uint8_t context[8 * 34];
    if (!process_read(process, registers->values[arch->sp] + arch->signal_frame.context, context,
                      8 * arch->context.words))
        return STEP_LOST;
    *registers = arch_registers(arch, &arch->context, context);
    return STEP_SIGNAL;
}

/* A call to nowhere has left its return address as every call does. */
static bool step_out_of_call(Stepper *stepper, Registers *registers)
{
    const Arch *arch = stepper->process->arch;
    uint64_t sp = registers->values[arch->sp];
    uint64_t pc = 0;
    if (arch->link >= 0 ? !registers_get(registers, arch->link, &pc)
                        : !process_read_word(stepper->process, sp, &pc))
        return false;
    if (!modules_is_code(stepper->modules, arch_code_address(arch, pc)))
        return false;
    become_caller(arch, registers, pc, arch->link >= 0 ? sp : sp + 8);
    return true;
}

static Step step_by_frame_pointer(Stepper *stepper, Registers *registers)
{
    const Process *process = stepper->process;
    const Arch *arch = process->arch;
    uint64_t sp = registers->values[arch->sp];
    uint64_t fp = 0;
    uint64_t record[2];
    /* The register may hold anything, and a read from the heap may cost a pass over the core. */
    if (!registers_get(registers, arch->fp, &fp) || fp < sp || fp % 8 != 0 ||
        mappings_search(process->mappings, fp) > mappings_search(process->mappings, sp) + 1 ||
        !process_read(stepper->process, fp, record, sizeof record) ||
        !modules_is_code(stepper->modules, arch_code_address(arch, record[1])))
        return STEP_LOST;
    registers->known = 0;
    become_caller(arch, registers, record[1], fp + sizeof record);
    registers_set(registers, arch->fp, record[0]);
    return STEP_GUESSED;
}

Step stepper_step(Stepper *stepper, Registers *registers, bool exact)
{
    const Rule *rule = find_rule(stepper, registers->pc, exact);
    if (rule->signal_return)
        return step_out_of_signal(stepper->process, registers);
    if (rule->switched)
        return goroutine_resume(stepper->process, registers) ? STEP_INJECTED : STEP_END;
    if (rule->frame) {
        Step step = rule->outermost ? STEP_END : step_by_rule(stepper->process, rule, registers);
        return step == STEP_CALLER && rule->injected ? STEP_INJECTED : step;
    }
    /* glibc's clone() has no rule at its system call, where parent and child part. */
    if (exact && modules_follows_syscall(stepper->modules, registers->pc) &&
        step_out_of_call(stepper, registers))
        return STEP_GUESSED;
    if (modules_is_code(stepper->modules, registers->pc)) {
        /* Generated code that calls nothing may make no frame at all. */
        bool leaf = exact && !modules_find(stepper->modules, registers->pc);
        Step step = step_by_frame_pointer(stepper, registers);
        return step == STEP_LOST && leaf && step_out_of_call(stepper, registers) ? STEP_GUESSED
                                                                                 : step;
    }
    return exact && step_out_of_call(stepper, registers) ? STEP_CALLER : STEP_LOST;
}

bool stepper_is_outermost(Stepper *stepper, uint64_t return_address)
{
    return find_rule(stepper, return_address, false)->outermost;
}

bool stepper_is_signal_return(Stepper *stepper, uint64_t return_address)
{
    return find_rule(stepper, return_address, false)->signal_return;
}
