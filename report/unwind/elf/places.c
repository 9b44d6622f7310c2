#include "report/unwind/elf/places.h"

#include <dwarf.h>

#include "report/unwind/elf/debug-info.h"
#include "report/unwind/elf/names.h"
#include "report/unwind/elf/symbols.h"

#define DEPTH_LIMIT 128

static void place_clear(void *data)
{
    Place *place = data;
    g_free(place->function);
    g_free(place->file);
}

/* dwarf_getscopes() would do, but it misses what is inside namespaces and visits every type.
 * Definitions are rarely inside types or other functions, so those wait for @thorough. */
static bool find_function(Dwarf_Die *parent, uint64_t address, bool thorough, int depth,
                          Dwarf_Die *found)
{
    Dwarf_Die child;
    if (depth > DEPTH_LIMIT || dwarf_child(parent, &child) != 0)
        return false;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram && dwarf_haspc(&child, address) == 1) {
            *found = child;
            return true;
        }
        if ((thorough || tag == DW_TAG_namespace || tag == DW_TAG_module) &&
            find_function(&child, address, thorough, depth + 1, found))
            return true;
    } while (dwarf_siblingof(&child, &child) == 0);
    return false;
}

static bool enter_block(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); end == 0; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_haspc(&child, address) == 1) {
            *scope = child;
            return true;
        }
    }
    return false;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name, Dwarf_Word otherwise)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : otherwise;
}

/* gcc gives a C++ function that is local to its file no linkage name, but a full symbol. */
static char *function_name(Dwarf_Die *scope, const char *symbol)
{
    char *name = name_demangle(text_of(scope, DW_AT_linkage_name)
                                   ?: text_of(scope, DW_AT_MIPS_linkage_name));
    const char *plain = text_of(scope, DW_AT_name);
    if (name || !plain)
        return name ?: g_strdup(symbol);
    /* The two spell template arguments differently. */
    g_autofree char *stem = g_strndup(plain, strcspn(plain, "<"));
    if (symbol && strchr(symbol, '(') && strstr(symbol, stem))
        return g_strdup(symbol);
    return strstr(plain, "::") ? name_shorten(plain) : name_readable(plain);
}

static char *full_path(Dwarf_Die *unit, const char *file)
{
    const char *folder = text_of(unit, DW_AT_comp_dir);
    if (file && folder && g_path_is_absolute(folder))
        return g_canonicalize_filename(file, folder);
    return g_strdup(file);
}

static const char *call_file(Dwarf_Die *unit, Dwarf_Die *inlined)
{
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return NULL;
    return dwarf_filesrc(files, number_of(inlined, DW_AT_call_file, UINT32_MAX), NULL, NULL);
}

/* The function and what is inlined into it at @address, outermost first. */
static size_t find_scopes(Dwarf_Die *unit, uint64_t address, Dwarf_Die *scopes)
{
    Dwarf_Die top = *unit;
    uint8_t type = 0;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL) == 0 &&
        type == DW_UT_skeleton && split.addr)
        top = split;

    Dwarf_Die scope;
    if (!find_function(&top, address, false, 0, &scope) &&
        !find_function(&top, address, true, 0, &scope))
        return 0;
    size_t count = 0;
    scopes[count++] = scope;
    while (count < DEPTH_LIMIT && enter_block(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            scopes[count++] = scope;
    return count;
}

GArray *places_find(Module *module, uint64_t address)
{
    uint64_t own = address - module->bias;
    Dwarf_Die unit;
    if (!module_unit(module, own, &unit))
        return NULL;

    Dwarf_Line *row = dwarf_getsrc_die(&unit, own);
    const char *file = row ? dwarf_linesrc(row, NULL, NULL) : NULL;
    int line = 0;
    (void)dwarf_lineno(row, &line);

    GArray *places = g_array_new(false, true, sizeof(Place));
    g_array_set_clear_func(places, place_clear);
    g_autofree char *symbol = symbols_function(module, address);
    Dwarf_Die scopes[DEPTH_LIMIT];
    for (size_t i = find_scopes(&unit, own, scopes); i-- > 0;) {
        Place place = {function_name(&scopes[i], i == 0 ? symbol : NULL), full_path(&unit, file),
                       line, true, scopes[i]};
        g_array_append_val(places, place);
        file = call_file(&unit, &scopes[i]);
        line = (int)number_of(&scopes[i], DW_AT_call_line, 0);
    }
    if (places->len == 0) {
        Place place = {g_steal_pointer(&symbol), full_path(&unit, file), line};
        g_array_append_val(places, place);
    }
    return places;
}
