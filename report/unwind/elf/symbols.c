#include "report/unwind/elf/symbols.h"

#include "report/unwind/elf/inflate.h"
#include "report/unwind/elf/names.h"

typedef struct {
    Elf *elf;
    const Elf64_Sym *symbols;
    size_t count;
    size_t names;
} Table;

enum {
    TABLE_FULL,
    TABLE_DYNAMIC,
    TABLE_DEBUG,
    TABLE_MINI,
    TABLE_COUNT
};

static Table table_in(const ElfFile *file, uint32_t type)
{
    for (Elf_Scn *section = NULL; file && (section = elf_nextscn(file->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        const Elf_Data *data =
            header && header->sh_type == type ? elf_getdata(section, NULL) : NULL;
        if (data && data->d_buf && data->d_type == ELF_T_SYM)
            return (Table){file->elf, data->d_buf, data->d_size / sizeof(Elf64_Sym),
                           header->sh_link};
    }
    return (Table){0};
}

static Table table_of(Module *module, int which)
{
    if (which == TABLE_FULL || which == TABLE_DYNAMIC)
        return table_in(module->file, which == TABLE_FULL ? SHT_SYMTAB : SHT_DYNSYM);
    if (which == TABLE_DEBUG)
        return table_in(module->debug, SHT_SYMTAB);
    if (!module->tried_mini_debug)
        module->mini_debug = inflate_mini_debug(module->file);
    module->tried_mini_debug = true;
    return table_in(module->mini_debug, SHT_SYMTAB);
}

/* Of aliases, the one that a programmer wrote: free, not __libc_free or cfree. But a sanitizer's
 * stand-in must not pass for the program's own function. Lower is better. */
static size_t alias_rank(const Elf64_Sym *symbol, const char *name)
{
    if (strstr(name, "__interceptor_"))
        return 0;
    bool local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
    return (size_t)local << 24 | MIN(strspn(name, "_"), 3) << 16 | strcspn(name, "@");
}

static const char *find_function(Table table, uint64_t address)
{
    const char *best = NULL;
    size_t best_rank = SIZE_MAX;
    for (size_t i = 0; i < table.count; i++) {
        const Elf64_Sym *symbol = &table.symbols[i];
        if (address - symbol->st_value >= symbol->st_size || symbol->st_shndx == SHN_UNDEF ||
            ELF64_ST_TYPE(symbol->st_info) == STT_TLS)
            continue;
        const char *name = elf_strptr(table.elf, table.names, symbol->st_name);
        if (name && *name && alias_rank(symbol, name) < best_rank) {
            best = name;
            best_rank = alias_rank(symbol, name);
        }
    }
    return best;
}

char *symbols_function(Module *module, uint64_t address)
{
    for (int which = 0; module && which < TABLE_COUNT; which++) {
        const char *name = find_function(table_of(module, which), address - module->bias);
        if (name)
            return name_readable(name);
    }
    return NULL;
}

uint64_t symbols_variable(Module *module, const char *name)
{
    for (int which = 0; module && which < TABLE_MINI; which++) {
        Table table = table_of(module, which);
        for (size_t i = 0; i < table.count; i++) {
            const Elf64_Sym *symbol = &table.symbols[i];
            if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF &&
                g_strcmp0(elf_strptr(table.elf, table.names, symbol->st_name), name) == 0)
                return symbol->st_value + module->bias;
        }
    }
    return 0;
}
