#include "report/unwind/stack/tail-call.h"

#include <dwarf.h>

#include "report/unwind/elf/places.h"
#include "report/unwind/elf/symbols.h"
#include "report/unwind/plumbing.h"
#include "report/unwind/process/bytes.h"

#define DEPTH_LIMIT 64
#define X86_CALL 0xe8
#define ARM_BL 0x25 /* the top six bits */

typedef struct {
    const char *callee; /* may be NULL */
    size_t count, named_count;
    uint64_t last, last_named; /* the module's own addresses */
} Jumps;

/* Where the direct call that returns to @pc goes, or 0. */
static uint64_t call_target(Modules *modules, uint64_t pc)
{
    uint8_t code[5];
    if (!modules_peek_code(modules, pc - sizeof code, code, sizeof code))
        return 0;
    uint32_t word = load32(code + 1);
    if (modules->process->arch->machine == EM_X86_64)
        return code[0] == X86_CALL ? pc + (uint64_t)(int32_t)word : 0;
    return word >> 26 == ARM_BL ? pc - 4 + (uint64_t)((int32_t)(word << 6) >> 4) : 0;
}

static void note_jump(Dwarf_Die *site, Jumps *jumps)
{
    Dwarf_Attribute attribute;
    Dwarf_Addr address = 0;
    if (dwarf_formaddr(dwarf_attr(site, DW_AT_call_pc, &attribute), &address) != 0) {
        if (dwarf_formaddr(dwarf_attr(site, DW_AT_call_return_pc, &attribute), &address) != 0 &&
            dwarf_lowpc(site, &address) != 0)
            return;
        address--;
    }
    jumps->count++;
    jumps->last = address;

    Dwarf_Die origin;
    const char *name = dwarf_formref_die(dwarf_attr(site, DW_AT_call_origin, &attribute)
                                             ?: dwarf_attr(site, DW_AT_abstract_origin, &attribute),
                                         &origin)
                           ? dwarf_diename(&origin)
                           : NULL;
    if (name && jumps->callee && strstr(jumps->callee, name)) {
        jumps->named_count++;
        jumps->last_named = address;
    }
}

static void find_jumps(Dwarf_Die *scope, int depth, Jumps *jumps)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (dwarf_hasattr(&child, DW_AT_call_tail_call) ||
            dwarf_hasattr(&child, DW_AT_GNU_tail_call))
            note_jump(&child, jumps);
        else if ((tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine) &&
                 depth < DEPTH_LIMIT)
            find_jumps(&child, depth + 1, jumps);
    }
}

/* The one jump that can have led to the callee, or 0. clang leaves out those to memcpy() and its
 * kin, so a lone jump does not account for them. */
static uint64_t choose(const Jumps *jumps)
{
    if (jumps->named_count == 1)
        return jumps->last_named;
    return jumps->count == 1 && !strstr(jumps->callee ?: "", "mem") ? jumps->last : 0;
}

GArray *tail_call_find(const Trace *trace, const Row *caller, const Row *callee, uint64_t *address)
{
    Module *module = caller->module;
    const Frame *frame = trace_frame(trace, caller->index);
    uint64_t target = frame->exact ? 0 : call_target(module->modules, frame->pc);
    if (!target || name_is_any(callee->symbol, switch_markers) ||
        callee->index + 1 != caller->index || modules_find(module->modules, target) != module)
        return NULL;

    /* Bytes may only look like a call, but then they do not lead to the start of a function. */
    g_autofree char *called = symbols_function(module, target);
    if (!called || g_strcmp0(called, callee->symbol) == 0 ||
        (callee->module == module && !callee->symbol))
        return NULL;
    g_autofree char *before = symbols_function(module, target - 1);
    g_autoptr(GArray) entry = g_strcmp0(called, before) != 0 ? places_find(module, target) : NULL;
    Place *function = entry ? &g_array_index(entry, Place, entry->len - 1) : NULL;
    if (!function || !function->has_scope)
        return NULL;

    Jumps jumps = {callee->symbol};
    find_jumps(&function->scope, 0, &jumps);
    uint64_t jump = choose(&jumps);
    *address = jump ? jump + module->bias : target;
    if (jump)
        return places_find(module, *address);
    function->line = 0;
    g_array_remove_range(entry, 0, entry->len - 1);
    return g_steal_pointer(&entry);
}
