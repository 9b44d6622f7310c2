#include "report/unwind/process/link-map.h"

#define OBJECT_LIMIT 2048
#define HEADER_LIMIT 32
#define DYNAMIC_LIMIT 256
#define PATH_LIMIT 4096

typedef struct {
    uint64_t bias, name, dynamic, next;
} LinkMap;

static void name_range(Process *process, uint64_t start, uint64_t size, uint64_t offset,
                       const char *path)
{
    GArray *mappings = process->mappings;
    size_t first = mappings_search(mappings, start);
    for (size_t i = first; i < MIN(mappings->len, first + HEADER_LIMIT); i++) {
        Mapping *mapping = &g_array_index(mappings, Mapping, i);
        if (mapping->start >= start + size)
            break;
        mapping_set_path(mapping, path, strlen(path));
        mapping->offset = offset + (mapping->start - start);
    }
}

/* Names the object whose ELF header is at @base. Returns where its dynamic section is, or 0. */
static uint64_t name_object(Process *process, uint64_t base, uint64_t name)
{
    char path[PATH_LIMIT] = {0};
    for (size_t i = 0; i + 1 < sizeof path && (i == 0 || path[i - 1]); i++)
        (void)process_read(process, name + i, path + i, 1);
    const Mapping *head = mappings_find(process->mappings, base);
    if (!path[0] || !head || head->path)
        return 0;

    Elf64_Ehdr header;
    Elf64_Phdr segments[HEADER_LIMIT] = {0};
    if (!process_read(process, base, &header, sizeof header) || header.e_phnum > HEADER_LIMIT ||
        !process_read(process, base + header.e_phoff, segments,
                      header.e_phnum * sizeof *segments)) {
        name_range(process, base, 1, 0, path);
        return 0;
    }
    uint64_t bias = base;
    uint64_t dynamic = 0;
    for (const Elf64_Phdr *at = segments; at < segments + header.e_phnum; at++) {
        if (at->p_type == PT_LOAD && at->p_offset == 0)
            bias = base - at->p_vaddr;
        if (at->p_type == PT_LOAD)
            name_range(process, bias + at->p_vaddr, at->p_filesz, at->p_offset, path);
        else if (at->p_type == PT_DYNAMIC)
            dynamic = bias + at->p_vaddr;
    }
    return dynamic;
}

/* The linker leaves the address of its r_debug, whose second word is the list, in DT_DEBUG. */
static uint64_t find_list(Process *process, uint64_t dynamic)
{
    Elf64_Dyn entry;
    uint64_t list = 0;
    for (size_t i = 0; dynamic && i < DYNAMIC_LIMIT; i++) {
        if (!process_read(process, dynamic + i * sizeof entry, &entry, sizeof entry) ||
            !entry.d_tag)
            break;
        if (entry.d_tag == DT_DEBUG && process_read_word(process, entry.d_un.d_ptr + 8, &list))
            return list;
    }
    return 0;
}

void link_map_name_mappings(Process *process)
{
    const Mapping *head = mappings_find(process->mappings, process_auxv(process, AT_PHDR));
    if (!head || head->path)
        return;
    uint64_t at =
        find_list(process, name_object(process, head->start, process_auxv(process, AT_EXECFN)));
    LinkMap object;
    for (size_t i = 0; i < OBJECT_LIMIT && at && process_read(process, at, &object, sizeof object);
         i++) {
        name_object(process, object.bias, object.name);
        at = object.next;
    }
}
