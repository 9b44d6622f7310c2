#pragma once

/* A process's address space: a GArray of Mapping, in order of address. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t start, end, offset;
    uint64_t device, inode; /* 0 where unknown */
    char permissions[5];    /* "r-xp"; empty where a core left them out */
    bool deleted;
    char *path; /* a file, "[stack]" and the like, or NULL */
} Mapping;

GArray *mappings_new(void);

/* From the text of /proc/PID/maps. Lines that make no sense are dropped. */
GArray *mappings_parse(const char *text);

void mapping_set_path(Mapping *mapping, const char *path, size_t size);
void mappings_sort(GArray *mappings);

/* The index of the first mapping that ends after @address; the length if there is none. */
size_t mappings_search(const GArray *mappings, uint64_t address);
Mapping *mappings_find(const GArray *mappings, uint64_t address);

bool mapping_is_file(const Mapping *mapping);

/* Whether @mapping, which may be NULL, permits 'r', 'w' or 'x' for all that is known. */
bool mapping_allows(const Mapping *mapping, char access);
