#include "report/unwind/elf/debug-info.h"

#include <elfutils/libdwelf.h>

#include "report/unwind/elf/inflate.h"
#include "report/unwind/elf/locate.h"

typedef struct {
    ElfFile *inflated; /* NULL where no section is compressed */
    Dwarf *dwarf;
} Opened;

typedef struct {
    uint64_t start, end;
    Dwarf_Die unit;
} UnitRange;

struct DebugInfo {
    Opened own, shared;
    ElfFile *shared_file;
    GArray *ranges; /* of UnitRange, once .debug_aranges has failed */
};

static Opened opened_new(const Module *module, const ElfFile *file)
{
    ElfFile *inflated = inflate_dwarf(file, json_get_bool(module->modules->request, "deep"));
    return (Opened){inflated, dwarf_begin_elf((inflated ?: file)->elf, DWARF_C_READ, NULL)};
}

static void opened_clear(Opened *opened)
{
    (void)dwarf_end(opened->dwarf);
    g_clear_pointer(&opened->inflated, elf_file_free);
}

void debug_info_free(DebugInfo *info)
{
    opened_clear(&info->own);
    opened_clear(&info->shared);
    g_clear_pointer(&info->shared_file, elf_file_free);
    g_clear_pointer(&info->ranges, g_array_unref);
    g_free(info);
}

/* Left to itself, libdw takes any file of the right name for dwz's. */
static bool attach_shared(Module *module, const ElfFile *file, DebugInfo *info)
{
    const char *name = NULL;
    const void *id = NULL;
    ssize_t size = dwelf_dwarf_gnu_debugaltlink(info->own.dwarf, &name, &id);
    if (size == 0)
        return true;
    g_autofree char *build_id = build_id_format(id, size);
    info->shared_file = locate_shared_debug_file(module, file, name, build_id);
    if (info->shared_file)
        info->shared = opened_new(module, info->shared_file);
    dwarf_setalt(info->own.dwarf, info->shared.dwarf);
    return info->shared.dwarf;
}

Dwarf *module_dwarf(Module *module)
{
    const json_t *request = module->modules->request;
    const ElfFile *file = module->debug ?: module->file;
    if (!module->tried_dwarf && file && !json_get_bool(request, "glance") &&
        !json_get_bool(request, "without_dwarf")) {
        module->info = g_new0(DebugInfo, 1);
        module->info->own = opened_new(module, file);
        if (!module->info->own.dwarf || !attach_shared(module, file, module->info))
            g_clear_pointer(&module->info, debug_info_free);
    }
    module->tried_dwarf = true;
    return module->info ? module->info->own.dwarf : NULL;
}

static GArray *list_ranges(Dwarf *dwarf)
{
    GArray *ranges = g_array_new(false, false, sizeof(UnitRange));
    UnitRange range;
    for (Dwarf_CU *at = NULL;
         dwarf_get_units(dwarf, at, &at, NULL, NULL, &range.unit, NULL) == 0;) {
        Dwarf_Addr base = 0;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&range.unit, next, &base, &range.start, &range.end)) > 0;)
            if (range.start > 1) /* the linker leaves 0 or 1 for code that it dropped */
                g_array_append_val(ranges, range);
    }
    return ranges;
}

bool module_unit(Module *module, uint64_t address, Dwarf_Die *unit)
{
    Dwarf *dwarf = module_dwarf(module);
    if (!dwarf)
        return false;
    if (dwarf_addrdie(dwarf, address, unit))
        return true;

    /* clang writes no .debug_aranges. */
    DebugInfo *info = module->info;
    if (!info->ranges)
        info->ranges = list_ranges(dwarf);
    for (size_t i = 0; i < info->ranges->len; i++) {
        const UnitRange *range = &g_array_index(info->ranges, UnitRange, i);
        if (range->start <= address && address < range->end) {
            *unit = range->unit;
            return true;
        }
    }
    return false;
}
