#include "report/unwind/stack/deep.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/file.h"
#include "redact/redactor.h"
#include "report/unwind/elf/places.h"
#include "report/unwind/stack/expression.h"

#define ARGUMENT_LIMIT 16
#define SOURCE_LIMIT ((size_t)16 << 20)
#define CONTEXT_LINES 2
#define LINE_LIMIT 1000

static Dwarf_Word constant_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    (void)dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number);
    return number;
}

static char *format_enumerator(Dwarf_Die *type, uint64_t value)
{
    Dwarf_Die child;
    for (int end = dwarf_child(type, &child); end == 0; end = dwarf_siblingof(&child, &child))
        if (dwarf_tag(&child) == DW_TAG_enumerator &&
            (uint32_t)constant_of(&child, DW_AT_const_value) == (uint32_t)value)
            return g_strdup(dwarf_diename(&child));
    return g_strdup_printf("%" PRIu64, value);
}

static char *format_number(Dwarf_Word encoding, size_t size, uint64_t value)
{
    union {
        uint64_t bits;
        float single;
        double twice;
    } number = {value};
    unsigned spare = 64 - 8 * size;
    switch (encoding) {
    case DW_ATE_boolean:
        return g_strdup(value ? "true" : "false");
    case DW_ATE_float:
        return g_strdup_printf("%g", size == sizeof(float) ? number.single : number.twice);
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return g_strdup_printf("%" PRId64, (int64_t)(value << spare) >> spare);
    default:
        return g_strdup_printf("%" PRIu64, value);
    }
}

static bool load_variable(const Scope *scope, Dwarf_Die *variable, uint64_t address, size_t size,
                          uint64_t *value)
{
    Dwarf_Attribute attribute;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    if (dwarf_attr(variable, DW_AT_const_value, &attribute))
        return dwarf_formudata(&attribute, value) == 0;
    return dwarf_getlocation_addr(dwarf_attr(variable, DW_AT_location, &attribute), address, &ops,
                                  &count, 1) == 1 &&
           expression_load(scope, ops, count, size, value);
}

/* NULL for what is no scalar, or has been optimised away. */
static char *format_argument(const Scope *scope, Dwarf_Die *parameter, uint64_t address)
{
    Dwarf_Attribute attribute;
    Dwarf_Die type;
    if (!dwarf_formref_die(dwarf_attr_integrate(parameter, DW_AT_type, &attribute), &type) ||
        dwarf_peel_type(&type, &type) != 0)
        return NULL;
    int tag = dwarf_tag(&type);
    bool pointer = tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type;
    size_t size = pointer ? 8 : constant_of(&type, DW_AT_byte_size);
    uint64_t value = 0;
    if ((!pointer && tag != DW_TAG_base_type && tag != DW_TAG_enumeration_type) || size == 0 ||
        size > 8 || !load_variable(scope, parameter, address, size, &value))
        return NULL;

    /* Code that works a word at a time passes pieces of strings as numbers. */
    if (number_spells_text(value))
        return g_strdup("(text)");
    if (pointer)
        return value ? g_strdup_printf("%#" PRIx64, value) : g_strdup("NULL");
    if (tag == DW_TAG_enumeration_type)
        return format_enumerator(&type, value);
    return format_number(constant_of(&type, DW_AT_encoding), size, value);
}

static Scope find_scope(Module *module, const Trace *trace, size_t index, Dwarf_Die *function,
                        uint64_t address)
{
    Process *process = module->modules->process;
    const Registers *registers = &g_array_index(trace->registers, Registers, index);
    Scope scope = {process, registers, .bias = module->bias};
    if (index + 1 < trace->registers->len)
        scope.cfa = registers[1].values[process->arch->sp];

    Dwarf_Attribute attribute;
    Dwarf_Op *ops = NULL;
    size_t count = 0;
    uint64_t base = 0;
    if (dwarf_getlocation_addr(dwarf_attr(function, DW_AT_frame_base, &attribute), address, &ops,
                               &count, 1) == 1 &&
        expression_evaluate(&scope, ops, count, &base))
        scope.frame_base = base;
    return scope;
}

static json_t *list_arguments(const Scope *scope, Dwarf_Die *function, uint64_t address)
{
    json_t *arguments = json_array();
    Dwarf_Die child;
    for (int end = dwarf_child(function, &child);
         end == 0 && json_array_size(arguments) < ARGUMENT_LIMIT;
         end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) != DW_TAG_formal_parameter || !dwarf_diename(&child))
            continue;
        g_autofree char *value = format_argument(scope, &child, address);
        if (value)
            json_array_append_new(arguments,
                                  json_pack("{so so}", "name", json_text(dwarf_diename(&child)),
                                            "value", json_text(value)));
    }
    return arguments;
}

/* A crafted program could name any file as its source, and one edited since the build would show
 * the wrong lines. */
static char *read_source(const Module *module, const char *path)
{
    static const char *const sources[] = {"/*.[chmdsS]", "/*.cc", "/*.[ch]pp", "/*.[ch]xx", "/*.hh",
                                          "/*.rs",       "/*.go", "/*.zig",    "/*.vala",   NULL};
    g_autofree char *real = realpath(path, NULL);
    struct stat status;
    if (!module->file || !name_is_any(real, sources) || stat(real, &status) < 0)
        return NULL;
    struct timespec built = module->file->status.st_mtim;
    if (status.st_mtim.tv_sec > built.tv_sec ||
        (status.st_mtim.tv_sec == built.tv_sec && status.st_mtim.tv_nsec > built.tv_nsec))
        return NULL;
    return file_read(real, SOURCE_LIMIT, NULL, NULL);
}

static json_t *list_lines(char *text, int64_t middle)
{
    json_t *lines = json_array();
    for (int64_t number = 1; text && *text && number <= middle + CONTEXT_LINES; number++) {
        char *line = g_strchomp(strsep(&text, "\n"));
        /* Cutting a line here could cut a secret out of the shape that redaction knows. */
        if (number >= middle - CONTEXT_LINES && strlen(line) <= LINE_LIMIT)
            json_array_append_new(
                lines, json_pack("{sI so}", "line", (json_int_t)number, "text", json_text(line)));
    }
    return lines;
}

void deep_add(json_t *frame, Module *module, const Trace *trace, size_t index, GArray *places,
              size_t place)
{
    Place *here = &g_array_index(places, Place, place);
    if (here->has_scope && index < trace->registers->len) {
        uint64_t address = frame_address(trace_frame(trace, index)) - module->bias;
        Dwarf_Die *function = &g_array_index(places, Place, places->len - 1).scope;
        Scope scope = find_scope(module, trace, index, function, address);
        json_object_set_new(frame, "arguments", list_arguments(&scope, &here->scope, address));
    }
    g_autofree char *text = here->file && here->line > 0 ? read_source(module, here->file) : NULL;
    if (text)
        json_object_set_new(frame, "source", list_lines(text, here->line));
}
