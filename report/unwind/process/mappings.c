#include "report/unwind/process/mappings.h"

#include <stdlib.h>
#include <sys/sysmacros.h>

#define DELETED " (deleted)"

static void mapping_clear(void *mapping)
{
    g_free(((Mapping *)mapping)->path);
}

GArray *mappings_new(void)
{
    GArray *mappings = g_array_new(false, true, sizeof(Mapping));
    g_array_set_clear_func(mappings, mapping_clear);
    return mappings;
}

void mapping_set_path(Mapping *mapping, const char *path, size_t size)
{
    g_free(mapping->path);
    /* A newline is the one byte that /proc/PID/maps escapes, and gdb copies that into cores. */
    GString *unescaped = g_string_new_len(path, (gssize)strnlen(path, size));
    g_string_replace(unescaped, "\\012", "\n", 0);
    mapping->path = g_string_free(unescaped, false);
    mapping->deleted = g_str_has_suffix(mapping->path, DELETED);
    if (mapping->deleted)
        mapping->path[strlen(mapping->path) - strlen(DELETED)] = '\0';
}

/* A number and the one character after it. */
static uint64_t take_number(char **at, int base)
{
    uint64_t number = strtoull(*at, at, base);
    *at += **at != '\0';
    return number;
}

static void parse_line(GArray *mappings, char *at)
{
    Mapping mapping = {0};
    mapping.start = take_number(&at, 16);
    mapping.end = take_number(&at, 16);
    if (mapping.end <= mapping.start || strspn(at, "rwxps-") != 4)
        return;
    memcpy(mapping.permissions, at, 4);
    at += 4;
    mapping.offset = take_number(&at, 16);
    unsigned major = take_number(&at, 16);
    mapping.device = makedev(major, take_number(&at, 16));
    mapping.inode = take_number(&at, 10);
    at += strspn(at, " ");
    if (*at)
        mapping_set_path(&mapping, at, strlen(at));
    g_array_append_val(mappings, mapping);
}

GArray *mappings_parse(const char *text)
{
    GArray *mappings = mappings_new();
    g_autofree char *copy = g_strdup(text);
    for (char *rest = copy; rest;)
        parse_line(mappings, strsep(&rest, "\n"));
    mappings_sort(mappings);
    return mappings;
}

static int compare_starts(const void *left, const void *right)
{
    const Mapping *a = left;
    const Mapping *b = right;
    return (a->start > b->start) - (a->start < b->start);
}

void mappings_sort(GArray *mappings)
{
    g_array_sort(mappings, compare_starts);
}

size_t mappings_search(const GArray *mappings, uint64_t address)
{
    size_t low = 0;
    for (size_t high = mappings->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (g_array_index(mappings, Mapping, middle).end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

Mapping *mappings_find(const GArray *mappings, uint64_t address)
{
    size_t index = mappings_search(mappings, address);
    Mapping *mapping = index < mappings->len ? &g_array_index(mappings, Mapping, index) : NULL;
    return mapping && mapping->start <= address ? mapping : NULL;
}

bool mapping_is_file(const Mapping *mapping)
{
    return mapping && mapping->path && mapping->path[0] != '[';
}

bool mapping_allows(const Mapping *mapping, char access)
{
    return mapping && (!mapping->permissions[0] || strchr(mapping->permissions, access));
}
