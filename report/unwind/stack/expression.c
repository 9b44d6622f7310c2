#include "report/unwind/stack/expression.h"

#include <dwarf.h>

#define DEPTH 16

static bool names_register(const Dwarf_Op *op)
{
    return (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31) || op->atom == DW_OP_regx;
}

static bool register_plus(const Scope *scope, uint64_t number, uint64_t offset, uint64_t *value)
{
    const Registers *registers = scope->registers;
    /* On x86-64 the number after the last register is rip, by which a PLT entry finds its frame. */
    if (number == scope->process->arch->register_count && scope->process->arch->link < 0)
        *value = registers->pc;
    else if (!registers_get(registers, number, value))
        return false;
    *value += offset;
    return true;
}

/* The operations that take nothing from the stack. */
static bool operand(const Scope *scope, const Dwarf_Op *op, uint64_t *value)
{
    uint8_t atom = op->atom;
    if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)
        return register_plus(scope, atom - DW_OP_breg0, op->number, value);
    if (atom == DW_OP_bregx)
        return register_plus(scope, op->number, op->number2, value);
    if (names_register(op))
        return register_plus(scope, atom == DW_OP_regx ? op->number : atom - DW_OP_reg0 + 0U, 0,
                             value);

    if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
        *value = atom - DW_OP_lit0;
    else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
        *value = op->number;
    else if (atom == DW_OP_addr)
        *value = op->number + scope->bias;
    else if (atom == DW_OP_call_frame_cfa && scope->cfa)
        *value = scope->cfa;
    else if (atom == DW_OP_fbreg && scope->frame_base)
        *value = scope->frame_base + op->number;
    else
        return false;
    return true;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
    switch (atom) {
    case DW_OP_plus:
        *left += right;
        return true;
    case DW_OP_minus:
        *left -= right;
        return true;
    case DW_OP_mul:
        *left *= right;
        return true;
    case DW_OP_and:
        *left &= right;
        return true;
    case DW_OP_shl:
        *left <<= right % 64;
        return true;
    case DW_OP_ge:
        *left = (int64_t)*left >= (int64_t)right;
        return true;
    default:
        return false;
    }
}

bool expression_evaluate(const Scope *scope, const Dwarf_Op *ops, size_t count, uint64_t *result)
{
    uint64_t stack[DEPTH] = {0};
    size_t depth = 0;
    for (const Dwarf_Op *op = ops; op < ops + count; op++) {
        if (depth < DEPTH && operand(scope, op, &stack[depth])) {
            depth++;
            continue;
        }
        if (depth == 0)
            return false;
        uint64_t *top = &stack[depth - 1];
        if (op->atom == DW_OP_plus_uconst)
            *top += op->number;
        else if (depth > 1 && combine(op->atom, top - 1, *top))
            depth--;
        else if (op->atom != DW_OP_stack_value &&
                 !(op->atom == DW_OP_deref && process_read_word(scope->process, *top, top)))
            return false;
    }
    *result = depth > 0 ? stack[depth - 1] : 0;
    return depth > 0;
}

bool expression_load(const Scope *scope, const Dwarf_Op *ops, size_t count, size_t size,
                     uint64_t *value)
{
    uint64_t result = 0;
    if (size > sizeof *value || !expression_evaluate(scope, ops, count, &result))
        return false;
    *value = 0;
    const Dwarf_Op *last = &ops[count - 1];
    if (last->atom != DW_OP_stack_value && !names_register(last))
        return process_read(scope->process, result, value, size);
    memcpy(value, &result, size);
    return true;
}
