#include "report/unwind/death/instruction.h"

#include <capstone.h>
#include <dlfcn.h>

#define LONGEST 15
#define EVEX_PREFIX 0x62

static struct {
    bool tried;
    __typeof__(cs_open) *open;
    __typeof__(cs_option) *option;
    __typeof__(cs_disasm) *disasm;
    __typeof__(cs_reg_name) *reg_name;
    __typeof__(cs_free) *free;
    __typeof__(cs_close) *close;
} capstone;

typedef struct {
    csh handle;
    const Arch *arch;
    const Registers *registers;
    const cs_insn *found;
} Decoding;

bool instruction_can_decode(void)
{
    void *library =
        capstone.tried ? NULL : dlopen("libcapstone.so." G_STRINGIFY(CS_API_MAJOR), RTLD_LAZY);
    capstone.tried = true;
    if (library) {
        capstone.open = dlsym(library, "cs_open");
        capstone.option = dlsym(library, "cs_option");
        capstone.disasm = dlsym(library, "cs_disasm");
        capstone.reg_name = dlsym(library, "cs_reg_name");
        capstone.free = dlsym(library, "cs_free");
        capstone.close = dlsym(library, "cs_close");
    }
    return capstone.open;
}

static bool is_any(const Decoding *decoding, const char *const *mnemonics)
{
    const char *mnemonic = decoding->found->mnemonic;
    const char *after_prefix = strrchr(mnemonic, ' ');
    return name_is_any(after_prefix ? after_prefix + 1 : mnemonic, mnemonics);
}
#define IS_ANY(decoding, ...) is_any(decoding, (const char *const[]){__VA_ARGS__, NULL})

/* The DWARF number of the whole register that capstone's @id is part of, or -1. */
static int register_number(const Decoding *decoding, unsigned id)
{
    const char *name = id ? capstone.reg_name(decoding->handle, id) : NULL;
    if (!name)
        return -1;
    if (decoding->arch->link >= 0 && (g_str_equal(name, "fp") || g_str_equal(name, "lr")))
        return name[0] == 'f' ? (int)decoding->arch->fp : decoding->arch->link;
    for (size_t i = 0; i < decoding->arch->register_count; i++) {
        const char *whole = decoding->arch->register_names[i];
        size_t length = strlen(whole);
        bool low_half = strchr("ew", name[0]) && g_str_equal(name + 1, whole + 1); /* eax, w0 */
        bool suffixed = strncmp(name, whole, length) == 0 && !g_ascii_isdigit(name[length]);
        if (low_half || suffixed)
            return (int)i;
    }
    return -1;
}

static uint64_t value_of(const Decoding *decoding, int number)
{
    return number < 0 ? 0 : decoding->registers->values[number];
}

static void take_x86_memory(const Decoding *decoding, const x86_op_mem *memory, Instruction *out)
{
    bool relative = memory->base == X86_REG_RIP;
    out->base = register_number(decoding, memory->base);
    out->index = register_number(decoding, memory->index);
    out->address = (relative ? decoding->found->address + decoding->found->size : 0) +
                   value_of(decoding, out->base) +
                   value_of(decoding, out->index) * (uint64_t)memory->scale +
                   (uint64_t)memory->disp;
    out->has_address = memory->segment != X86_REG_FS && memory->segment != X86_REG_GS &&
                       (!memory->index || out->index >= 0);
}

/* capstone's own account of reads and writes is wrong for many vector stores. */
static bool x86_writes(const Decoding *decoding, size_t operand)
{
    const cs_x86 *x86 = &decoding->found->detail->x86;
    /* A mask, as in "(%rax) {%k1}", is listed after the destination. */
    size_t count = x86->op_count - (strstr(decoding->found->op_str, "{%k") != NULL);
    if (count == 1)
        return IS_ANY(decoding, "inc*", "dec*", "neg*", "not*", "set*", "pop*", "fst*", "fist*",
                      "stos*", "s[ah][lr]*", "cmpxchg*");
    return IS_ANY(decoding, "xchg*", "cmpxchg*") ||
           (operand + 1 == count && !IS_ANY(decoding, "cmp*", "test*", "bt", "bt[wlq]"));
}

static void take_x86(const Decoding *decoding, uint64_t hint, Instruction *out)
{
    const cs_x86 *x86 = &decoding->found->detail->x86;
    for (size_t i = 0; i < x86->op_count && !IS_ANY(decoding, "lea*", "nop*"); i++) {
        if (x86->operands[i].type != X86_OP_MEM || (out->has_address && hint - out->address < 64))
            continue;
        take_x86_memory(decoding, &x86->operands[i].mem, out);
        out->access = x86_writes(decoding, i) ? "write" : "read";
    }

    const cs_x86_op *first = &x86->operands[0];
    int named =
        x86->op_count > 0 && first->type == X86_OP_REG ? register_number(decoding, first->reg) : -1;
    if (IS_ANY(decoding, "call*", "jmp*")) {
        out->access = IS_ANY(decoding, "call*") ? "call" : "jump";
        out->base = named >= 0 ? named : out->base;
    } else if (IS_ANY(decoding, "div", "div[bwlq]", "idiv*")) {
        out->access = "divide";
        out->divisor = named;
        out->operand_size = first->size;
    } else if (IS_ANY(decoding, "ret*")) {
        out->access = "return";
    } else if (IS_ANY(decoding, "ud[012]*", "int3", "hlt")) {
        out->access = "trap";
    } else if (IS_ANY(decoding, "push*") && !out->access) {
        out->access = "write";
        out->base = (int)decoding->arch->sp;
        out->has_address = true;
        out->address = value_of(decoding, out->base) - 8;
    }
}

static void take_arm_memory(const Decoding *decoding, const cs_arm64_op *operand, Instruction *out)
{
    out->base = register_number(decoding, operand->mem.base);
    out->index = register_number(decoding, operand->mem.index);
    uint64_t index = value_of(decoding, out->index);
    if (operand->ext == ARM64_EXT_SXTW)
        index = (uint64_t)(int32_t)index;
    else if (operand->ext == ARM64_EXT_UXTW)
        index = (uint32_t)index;
    out->has_address = true;
    out->address = value_of(decoding, out->base) + (index << operand->shift.value % 64) +
                   (uint64_t)operand->mem.disp;
    out->access = IS_ANY(decoding, "st*", "cas*", "swp*") ? "write" : "read";
}

static void take_arm(const Decoding *decoding, Instruction *out)
{
    const cs_arm64 *arm = &decoding->found->detail->arm64;
    for (size_t i = 0; i < arm->op_count; i++)
        if (arm->operands[i].type == ARM64_OP_MEM)
            take_arm_memory(decoding, &arm->operands[i], out);

    if (IS_ANY(decoding, "brk", "udf", "hlt")) {
        out->access = "trap";
    } else if (IS_ANY(decoding, "ret*")) {
        out->access = "return";
    } else if (IS_ANY(decoding, "blr*", "br", "bra*")) {
        out->access = IS_ANY(decoding, "blr*") ? "call" : "jump";
        out->base = register_number(decoding, arm->operands[0].reg);
    }
}

bool instruction_decode(Modules *modules, const Registers *registers, uint64_t hint,
                        Instruction *instruction)
{
    uint8_t code[LONGEST];
    size_t size = sizeof code;
    while (size > 0 && !modules_read(modules, registers->pc, code, size))
        size--;
    Decoding decoding = {.arch = modules->process->arch, .registers = registers};
    bool x86 = decoding.arch->machine == EM_X86_64;
    if (size == 0 || !instruction_can_decode() ||
        capstone.open(x86 ? CS_ARCH_X86 : CS_ARCH_ARM64, x86 ? CS_MODE_64 : CS_MODE_ARM,
                      &decoding.handle) != CS_ERR_OK)
        return false;
    (void)capstone.option(decoding.handle, CS_OPT_DETAIL, CS_OPT_ON);
    if (x86)
        (void)capstone.option(decoding.handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);

    cs_insn *found = NULL;
    bool decoded = capstone.disasm(decoding.handle, code, size, registers->pc, 1, &found) == 1;
    if (decoded) {
        decoding.found = found;
        *instruction = (Instruction){.size = found->size, .base = -1, .index = -1, .divisor = -1};
        (void)g_snprintf(instruction->text, sizeof instruction->text, "%s%s%s", found->mnemonic,
                         found->op_str[0] ? " " : "", found->op_str);
        if (x86)
            take_x86(&decoding, hint, instruction);
        else
            take_arm(&decoding, instruction);
        capstone.free(found, 1);
    }
    (void)capstone.close(&decoding.handle);
    return decoded;
}

bool instruction_is_vector_comparison(Modules *modules, uint64_t pc)
{
    /* By opcode map: vpcmpeq[bwd], vptest(n)m, vpcmp(u). */
    static const char *const opcodes[] = {"", "\x74\x75\x76", "\x26\x27", "\x1e\x1f\x3e\x3f"};
    uint8_t code[5];
    return modules->process->arch->machine == EM_X86_64 &&
           modules_read(modules, pc, code, sizeof code) && code[0] == EVEX_PREFIX && code[4] &&
           strchr(opcodes[code[1] & 3], code[4]);
}

/* x86 cannot be read backwards, so a length is right if the call it gives leads here. */
bool instruction_decode_call(Modules *modules, const Registers *registers, Instruction *call)
{
    const Arch *arch = modules->process->arch;
    Registers before = *registers;
    uint64_t after = 0;
    if (arch->link >= 0)
        after = arch_code_address(arch, registers->values[arch->link]);
    else if (process_read_word(modules->process, registers->values[arch->sp], &after))
        before.values[arch->sp] += 8;

    for (size_t size = arch->link >= 0 ? 4 : 2; size <= 8 && modules_is_code(modules, after);
         size++) {
        before.pc = after - size;
        if (!instruction_decode(modules, &before, 0, call) || call->size != size ||
            g_strcmp0(call->access, "call") != 0)
            continue;
        if (call->has_address
                ? mapping_allows(mappings_find(modules->process->mappings, call->address), 'r')
                : call->base >= 0 && before.values[call->base] == registers->pc)
            return true;
    }
    return false;
}

bool instruction_divisor(const Instruction *instruction, Process *process,
                         const Registers *registers, int64_t *divisor)
{
    size_t size = MIN(instruction->operand_size, 8);
    uint64_t bits = 0;
    if (size == 0 ||
        !(instruction->divisor >= 0 ? registers_get(registers, instruction->divisor, &bits)
                                    : instruction->has_address &&
                                          process_read(process, instruction->address, &bits, size)))
        return false;
    unsigned spare = 64 - 8 * size;
    *divisor = (int64_t)(bits << spare) >> spare;
    return true;
}

static void set_register(json_t *object, const char *key, const Arch *arch, int number)
{
    if (number >= 0)
        json_set_text(object, key, arch->register_names[number]);
}

json_t *instruction_describe(const Instruction *instruction, Process *process,
                             const Registers *registers)
{
    json_t *description = json_object();
    if (instruction->text[0])
        json_set_text(description, "text", instruction->text);
    if (instruction->access)
        json_set_text(description, "access", instruction->access);
    set_register(description, "base", process->arch, instruction->base);
    set_register(description, "index", process->arch, instruction->index);
    set_register(description, "divisor", process->arch, instruction->divisor);
    if (instruction->has_address)
        json_set_int(description, "address", (int64_t)instruction->address);

    int64_t divisor = 0;
    if (instruction_divisor(instruction, process, registers, &divisor))
        json_set_int(description, "divisor_value", divisor);
    return description;
}
