/* What the processor refused, read from the signal code, the instruction and the mappings. */

#include <inttypes.h>
#include <signal.h>
#include <string.h>

#include "redact/redactor.h"
#include "report/cause/verdict.h"

#define PAGE 4096u
#define NULL_REACH 0x10000u           /* nothing can be mapped below this by default */
#define NULL_INDEXED_REACH 0x1000000u /* how far an index may take a base that is zero */
#define BELOW_SP_REACH 0x10000u       /* pushes, red zones and stack probes */
#define RED_ZONE 128u
#define RUNAWAY_CALLS 8
#define STACK_REACH 0x10000000u
#define LIBRARY_REACH 0x10000000u
#define LARGEST_FRAME (UINT64_C(1) << 36)

#define ADVICE_OVERWRITTEN                                                                         \
    "check whether a library was overwritten while the program ran, as cp does; install and mv are safe"
#define ADVICE_STALE                                                                               \
    "the pointer is stale or corrupt, perhaps through other code; "                                \
    "rerun a build made with -fsanitize=address to find where"
#define ADVICE_FORMAT "check that the arguments fit the format string; otherwise "
#define FORMAT_FRAMES "vfprintf __vfprintf_internal __printf_buffer __vfscanf_internal"

typedef struct {
    const Clues *clues;
    const json_t *registers;
    const json_t *instruction;
    int number;
    int code;
    uint64_t address;
    bool has_address; /* a general protection fault reports none */
    uint64_t pc;
    uint64_t sp;
    const char *access;
} Fault;

static uint64_t get_address(const json_t *object, const char *key)
{
    return (uint64_t)json_get_int(object, key);
}

static bool access_is(const Fault *fault, const char *access)
{
    return g_strcmp0(fault->access, access) == 0;
}

static bool register_value(const Fault *fault, const char *role, uint64_t *value)
{
    const char *name = json_get_text(fault->instruction, role);
    if (!name || !json_object_get(fault->registers, name))
        return false;
    *value = get_address(fault->registers, name);
    return true;
}

static const json_t *mapping_at(const Fault *fault, uint64_t address)
{
    json_each (mapping, json_object_get(fault->clues->evidence, "mappings"))
        if (get_address(mapping, "start") <= address && address < get_address(mapping, "end"))
            return mapping;
    return NULL;
}

static bool mapping_allows(const json_t *mapping, char permission)
{
    const char *permissions = json_get_text(mapping, "permissions");
    return permissions && strchr(permissions, permission);
}

static const char *mapping_name(const json_t *mapping)
{
    const char *path = json_get_text(mapping, "path");
    return path && *path ? path : "anonymous memory";
}

/* The mapping whose end @address has just run past. */
static const json_t *mapping_overrun(const Fault *fault)
{
    json_each (mapping, json_object_get(fault->clues->evidence, "mappings"))
        if (fault->address - get_address(mapping, "end") < PAGE && mapping_allows(mapping, 'r'))
            return mapping;
    return NULL;
}

/* Such a value is the program's data, so no number derived from it may be printed. */
static bool pointer_is_text(const Fault *fault)
{
    uint64_t base = 0;
    return number_spells_text(fault->address) ||
           (register_value(fault, "base", &base) && number_spells_text(base));
}

/* "read from", for a sentence that goes on with the place. */
static const char *access_words(const Fault *fault, const char *read, const char *write,
                                const char *either)
{
    if (access_is(fault, "write"))
        return write;
    return access_is(fault, "read") ? read : either;
}

static json_t *verdict_arithmetic(const Fault *fault)
{
    static const char *const traps[] = {
        [FPE_INTOVF] = "integer overflow",
        [FPE_FLTDIV] = "floating-point division by zero",
        [FPE_FLTOVF] = "floating-point overflow",
        [FPE_FLTUND] = "floating-point underflow",
        [FPE_FLTRES] = "inexact floating-point result",
        [FPE_FLTINV] = "invalid floating-point operation",
    };
    if (fault->code != FPE_INTDIV) {
        const char *trap = (size_t)fault->code < G_N_ELEMENTS(traps) ? traps[fault->code] : NULL;
        json_t *verdict = verdict_new("arithmetic", "%s", trap ? trap : "arithmetic trap");
        verdict_add(verdict, "the signal code names it, and the program has that trap turned on");
        return verdict;
    }

    /* x86 raises one trap for a zero divisor and for a quotient that does not fit. */
    uint64_t divisor = get_address(fault->instruction, "divisor_value");
    bool known = json_object_get(fault->instruction, "divisor_value") ||
                 register_value(fault, "divisor", &divisor);
    uint64_t dividend = get_address(fault->registers, "rax");
    bool smallest = dividend == (uint64_t)INT64_MIN || (uint32_t)dividend == (uint32_t)INT32_MIN;
    bool overflow = known ? divisor != 0 && smallest : smallest;

    const char *summary = "integer division by zero";
    if (overflow)
        summary = known ? "integer overflow: the smallest integer divided by -1"
                        : "the smallest integer divided by -1 or by zero";
    json_t *verdict = verdict_new("arithmetic", "%s", summary);
    verdict_add(verdict, "the processor raised a divide error");
    return verdict;
}

static json_t *verdict_instruction(const Fault *fault)
{
    if (fault->number == SIGTRAP || access_is(fault, "trap")) {
        json_t *verdict = verdict_new("illegal-instruction", "it reached a trap instruction");
        verdict_add(verdict, "compilers put these at __builtin_trap(), failed checks and code that "
                             "only undefined behaviour can reach");
        return verdict_advise(
            verdict,
            fault->number == SIGILL
                ? "in C or C++, a build made with -fsanitize=undefined names such behaviour, as when a function ends without its return"
                : NULL);
    }
    json_t *verdict = verdict_new("illegal-instruction", "an instruction this processor refuses");
    verdict_add(verdict, "the bytes at the program counter are invalid, privileged or need a newer "
                         "processor");
    return verdict_advise(verdict, "check whether it was built for another processor, as with "
                                   "-march=native");
}

/* Shared libraries are mapped downwards from near the stack, so a new one is just below another. */
static bool is_among_libraries(const Fault *fault)
{
    if (!fault->has_address || fault->address < fault->sp / 8 * 7 ||
        mapping_at(fault, fault->address))
        return false;
    json_each (mapping, json_object_get(fault->clues->evidence, "mappings"))
        if (get_address(mapping, "start") - fault->address < LIBRARY_REACH)
            return true;
    return false;
}

static json_t *verdict_unloaded(const Fault *fault)
{
    const char *way = access_is(fault, "return") ? "return" : fault->access ? "call" : "jump";
    json_t *verdict = verdict_new("bad-call", "%s into unmapped code", way);
    verdict_add(verdict, "nothing is mapped at %#" PRIx64 ", which lies among the shared libraries",
                fault->address);
    return verdict_advise(verdict,
                          "look for a dlclose() while a thread, callback or object of that "
                          "library lives on; otherwise the address is corrupt");
}

static json_t *verdict_bad_call(const Fault *fault)
{
    if (is_among_libraries(fault))
        return verdict_unloaded(fault);
    if (access_is(fault, "return")) {
        json_t *verdict = verdict_new("bad-call", "return to a corrupt address");
        verdict_add(verdict, "the return address on the stack was overwritten");
        return verdict_advise(verdict, ADVICE_SANITIZER);
    }
    if (fault->has_address && fault->address < NULL_REACH) {
        json_t *verdict =
            verdict_new("bad-call", fault->address ? "call to an address near zero"
                                                   : "call through a null function pointer");
        verdict_add(verdict, "the program counter is %#" PRIx64, fault->address);
        /* Truncating a library undoes its relocations, which leaves offsets for addresses. */
        return verdict_advise(verdict, fault->address >= PAGE ? ADVICE_OVERWRITTEN : NULL);
    }

    const json_t *mapping = fault->has_address ? mapping_at(fault, fault->address) : NULL;
    json_t *verdict = verdict_new("bad-call", mapping ? "call into memory that is not code"
                                                      : "call through an invalid function pointer");
    if (pointer_is_text(fault))
        verdict_add(verdict, "the pointer was overwritten by text");
    else if (mapping)
        verdict_add(verdict, "%#" PRIx64 " is in %s, which is not executable", fault->address,
                    mapping_name(mapping));
    else
        verdict_add(verdict, "nothing is mapped at the target: the pointer is corrupt, or its "
                             "library was unloaded");
    return verdict_advise(
        verdict, mapping ? "if that is generated code, it lacks PROT_EXEC; otherwise " ADVICE_STALE
                         : ADVICE_SANITIZER);
}

static bool overflowed_stack(const Fault *fault)
{
    if (fault->sp < NULL_REACH || mapping_allows(mapping_at(fault, fault->address), 'r'))
        return false;
    if (fault->address <= fault->sp)
        return fault->sp - fault->address <= BELOW_SP_REACH;

    /* A large frame takes sp past the end at once, and any part of it may be touched first. */
    const json_t *mappings = json_object_get(fault->clues->evidence, "mappings");
    return json_array_size(mappings) > 0 && !mapping_allows(mapping_at(fault, fault->sp), 'w') &&
           fault->address - fault->sp < LARGEST_FRAME;
}

static long long most_repeats(const Fault *fault)
{
    long long calls = 0;
    json_each (frame, json_object_get(fault->clues->evidence, "stack"))
        calls = MAX(calls, json_get_int(frame, "repeats"));
    return calls;
}

/* Where a handler's frame does not fit on the stack, the kernel gives no address. */
static bool left_no_room_for_handler(const Fault *fault)
{
    uint64_t operand = get_address(fault->instruction, "address");
    bool on_stack =
        operand - (fault->sp - BELOW_SP_REACH) < STACK_REACH ||
        (access_is(fault, "call") && !json_get_text(fault->instruction, "base") && !operand);
    if (!on_stack && most_repeats(fault) <= RUNAWAY_CALLS)
        return false;
    return json_array_size(json_object_get(fault->clues->evidence, "mappings")) > 0 &&
           !mapping_allows(mapping_at(fault, fault->sp - RED_ZONE), 'w');
}

static json_t *verdict_stack_overflow(const Fault *fault)
{
    long long calls = most_repeats(fault);
    json_t *verdict = verdict_new("stack-overflow", "stack overflow%s",
                                  calls > RUNAWAY_CALLS ? " from runaway recursion" : "");
    verdict_add(verdict, "the stack pointer has reached the end of the thread's stack");
    /* A stack that ends early may hide a recursion. */
    const json_t *stack = json_object_get(fault->clues->evidence, "stack");
    bool whole = json_get_text(json_array_get(stack, json_array_size(stack) - 1), "folded");
    return verdict_advise(verdict, !whole || calls > RUNAWAY_CALLS
                                       ? NULL
                                       : "look for a large local array or alloca(), or a "
                                         "thread with a small stack");
}

static json_t *verdict_null(const Fault *fault)
{
    uint64_t base = 1;
    bool null_base = register_value(fault, "base", &base) && base == 0;
    /* container_of(NULL) lands just below zero; -1 is MAP_FAILED, not null. */
    bool below = -fault->address < PAGE;
    if (base == UINT64_MAX || fault->address == UINT64_MAX)
        return NULL;
    if (!below && fault->address >= (null_base ? NULL_INDEXED_REACH : NULL_REACH))
        return NULL;

    g_autofree char *offset = g_strdup_printf(" (offset %s%#" PRIx64 ")", below ? "-" : "",
                                              below ? -fault->address : fault->address);
    json_t *verdict =
        verdict_new("null-pointer", "%s through a null pointer%s",
                    access_words(fault, "read", "write", "access"), fault->address ? offset : "");
    verdict_add(verdict, EVIDENCE_ADDRESS "0x%" PRIx64, fault->address);
    if (fault->address && !null_base)
        verdict_add(verdict, "an address this near zero is a member of a null object, or a number "
                             "used as a pointer");
    return verdict;
}

static json_t *verdict_in_allocator(const Fault *fault)
{
    const json_t *frame = clues_frame(fault->clues,
                                      "malloc calloc realloc free cfree _int_malloc _int_free "
                                      "_int_realloc malloc_consolidate unlink_chunk tcache_get",
                                      3);
    if (!frame || json_get_bool(frame, "culprit"))
        return NULL;
    json_t *verdict =
        verdict_new("heap-corruption", "a corrupt heap, or a bad pointer given to it");
    verdict_add(verdict, "the fault is inside the allocator, in %s",
                json_get_text(frame, "function"));
    return verdict_advise(verdict, ADVICE_HEAP);
}

static json_t *verdict_mapped(const Fault *fault, const json_t *mapping)
{
    const char *name = mapping_name(mapping);
    uint64_t offset = fault->address - get_address(mapping, "start");
    if (fault->number == SIGBUS && name[0] == '/') {
        json_t *verdict = verdict_new("truncated-mapping", "%s past the end of a mapped file",
                                      access_words(fault, "read", "write", "access"));
        verdict_add(verdict,
                    "%s has no byte %" PRIu64 ": it is shorter than its mapping, or its "
                    "disk is full or failing",
                    name, offset + get_address(mapping, "offset"));
        return verdict_advise(verdict, mapping_allows(mapping, 'x') ? ADVICE_OVERWRITTEN : NULL);
    }
    if (!mapping_allows(mapping, 'r')) {
        json_t *verdict = verdict_new("invalid-address", "%s a guard page or reserved memory",
                                      access_words(fault, "read from", "write to", "access to"));
        verdict_add(verdict, "%#" PRIx64 " is %" PRIu64 " bytes into a mapping with no permissions",
                    fault->address, offset);
        return verdict;
    }
    if (fault->number != SIGSEGV || mapping_allows(mapping, 'w') || access_is(fault, "read"))
        return NULL;

    json_t *verdict = verdict_new("read-only-write", "write to read-only memory");
    verdict_add(verdict, "%#" PRIx64 " is in %s, mapped %s", fault->address, name,
                json_get_text(mapping, "permissions"));
    json_each (module, json_object_get(fault->clues->evidence, "modules"))
        if (g_strcmp0(json_get_text(module, "path"), name) == 0)
            verdict_advise(verdict, "look for a string literal or const object being changed");
    return verdict;
}

static bool explain_origin(const Fault *fault, json_t *verdict)
{
    const char *origin = json_get_text(json_object_get(fault->clues->evidence, "fault"), "origin");
    if (g_strcmp0(origin, "freed") == 0) {
        verdict_add(verdict, "the pointer is what malloc leaves at the start of a freed block");
        verdict_advise(verdict, "look for a use after free; a build made with -fsanitize=address "
                                "shows where the block was freed");
    } else if (origin) {
        verdict_add(verdict, "the pointer equals the low 32 bits of a valid one");
        verdict_advise(verdict, "look for a pointer kept in an int, or returned by a function that "
                                "was not declared");
    }
    return origin;
}

static json_t *verdict_unmapped(const Fault *fault)
{
    const char *access = access_words(fault, "read from", "write to", "access to");
    const json_t *overrun = fault->has_address ? mapping_overrun(fault) : NULL;
    const char *name = mapping_name(overrun);
    if (g_str_equal(name, "[heap]") || g_str_equal(name, "[stack]")) {
        json_t *verdict = verdict_new("buffer-overflow", "%s off the end of the %.*s",
                                      access_words(fault, "read", "write", "access"),
                                      (int)strlen(name) - 2, name + 1);
        verdict_add(verdict, "%#" PRIx64 " is %" PRIu64 " bytes past its end", fault->address,
                    fault->address - get_address(overrun, "end"));
        return verdict;
    }

    json_t *verdict = verdict_new("invalid-address", "%s an invalid address", access);
    uint64_t base = 0;
    bool has_base = register_value(fault, "base", &base);
    int64_t offset = (int64_t)(fault->address - base);
    if (has_base && fault->has_address && mapping_allows(mapping_at(fault, base), 'r') &&
        fault->address - base + PAGE > 2 * PAGE && !number_spells_text((uint64_t)offset)) {
        verdict_add(verdict,
                    "%s points into %s, but the access is %+" PRId64 " bytes from there, "
                    "where nothing is mapped",
                    json_get_text(fault->instruction, "base"),
                    mapping_name(mapping_at(fault, base)), offset);
        return verdict_advise(verdict, "look for an index or a length that is out of range");
    }
    if (has_base && base == UINT64_MAX) {
        verdict_add(verdict, "the pointer is -1, as from an mmap() that failed");
        return verdict_advise(verdict, "look for a result that is not compared with MAP_FAILED");
    }
    if (explain_origin(fault, verdict))
        return verdict;
    if (pointer_is_text(fault))
        verdict_add(verdict, "the pointer was overwritten by text");
    else if (!fault->has_address)
        verdict_add(verdict, "the processor raised a general protection fault, as for a pointer "
                             "outside the address space");
    else if (overrun)
        verdict_add(verdict,
                    "nothing is mapped at %#" PRIx64 ", just past the end of %s: an "
                    "overrun, or memory since unmapped",
                    fault->address, name);
    else
        verdict_add(verdict, "nothing is mapped at %#" PRIx64, fault->address);
    bool formatting = clues_frame(fault->clues, FORMAT_FRAMES, 2);
    return verdict_advise(verdict, formatting ? ADVICE_FORMAT ADVICE_STALE : ADVICE_STALE);
}

static json_t *verdict_misaligned(const Fault *fault)
{
    json_t *verdict = verdict_new("invalid-address", "misaligned %s",
                                  access_words(fault, "read", "write", "access"));
    verdict_add(verdict, "%#" PRIx64 " is not aligned as this instruction requires",
                fault->address);
    return verdict;
}

static json_t *verdict_memory(Fault *fault)
{
    if (fault->number == SIGBUS && fault->code == BUS_ADRALN)
        return verdict_misaligned(fault);
    if (fault->number == SIGBUS && (fault->code == BUS_MCEERR_AR || fault->code == BUS_MCEERR_AO)) {
        json_t *verdict = verdict_new("invalid-address", "a hardware memory error");
        verdict_add(verdict, "the kernel reports a machine check at %#" PRIx64, fault->address);
        return verdict;
    }

    bool transfer =
        access_is(fault, "call") || access_is(fault, "jump") || access_is(fault, "return");
    if (fault->code == SI_KERNEL) {
        bool operand = json_object_get(fault->instruction, "address") != NULL;
        fault->has_address = false;
        fault->address = get_address(fault->instruction, "address");
        if (left_no_room_for_handler(fault))
            return verdict_stack_overflow(fault);
        if (transfer)
            return verdict_bad_call(fault);
        if (fault->instruction && !operand && !access_is(fault, "read") &&
            !access_is(fault, "write"))
            return verdict_instruction(fault);
        if (operand && mapping_at(fault, fault->address) && fault->address % 64 != 0)
            return verdict_misaligned(fault);
    } else if (fault->address == fault->pc && fault->number == SIGSEGV &&
               !mapping_allows(mapping_at(fault, fault->pc), 'x')) {
        return verdict_bad_call(fault);
    } else if (overflowed_stack(fault)) {
        return verdict_stack_overflow(fault);
    }

    /* A call that faults before it leaves was reading its target. */
    if (transfer)
        fault->access = "read";
    json_t *verdict = verdict_in_allocator(fault);
    if (!verdict && fault->has_address)
        verdict = verdict_null(fault);
    if (verdict)
        return verdict;
    const json_t *mapping = fault->has_address ? mapping_at(fault, fault->address) : NULL;
    return mapping ? verdict_mapped(fault, mapping) : verdict_unmapped(fault);
}

json_t *verdict_from_fault(const Clues *clues)
{
    const json_t *found = json_object_get(clues->evidence, "fault");
    const json_t *instruction = json_object_get(found, "instruction");
    Fault fault = {
        .clues = clues,
        .registers = json_object_get(found, "registers"),
        .instruction = instruction,
        .number = (int)json_get_int(found, "number"),
        .code = (int)json_get_int(found, "code"),
        .address = get_address(found, "address"),
        .has_address = json_object_get(found, "address") != NULL,
        .pc = get_address(found, "pc"),
        .sp = get_address(found, "sp"),
        .access = json_get_text(instruction, "access"),
    };

    json_t *verdict = NULL;
    if (fault.number == SIGFPE)
        verdict = verdict_arithmetic(&fault);
    else if (fault.number == SIGILL || fault.number == SIGTRAP)
        verdict = verdict_instruction(&fault);
    else if ((fault.number == SIGSEGV || fault.number == SIGBUS) &&
             (fault.has_address || fault.code == SI_KERNEL))
        verdict = verdict_memory(&fault);

    if (verdict && json_get_bool(found, "reraised"))
        verdict_add(verdict, "its own handler caught the fault, then ended the process");
    return verdict;
}
