#include "report/unwind/death/pointer.h"

#define PAGE_BITS 12
#define HIGH_ADDRESS ((uint64_t)1 << 46) /* heaps lie above, and sanitizers' shadows below */
#define SMALL_NUMBER ((uint64_t)1 << 24)

/* With more memory than this, over one number in 64 would pass for half a pointer. */
#define SPARSE_BYTES ((uint64_t)64 << 20)

static bool is_heap(const Process *process, uint64_t address)
{
    const Mapping *mapping = mappings_find(process->mappings, address);
    return address >= HIGH_ADDRESS && mapping_allows(mapping, 'w') && !mapping_is_file(mapping);
}

/* glibc starts a free block with the address of the next one, or zero, XORed with the number of its
 * own page. The two usually share a page. */
static bool is_free_link(const Process *process, uint64_t word)
{
    uint64_t next = 0;
    for (uint64_t part = word; part; part >>= PAGE_BITS)
        next ^= part;
    return (word >> (64 - PAGE_BITS) == 0 && is_heap(process, word << PAGE_BITS)) ||
           (next % 16 == 0 && is_heap(process, next));
}

static bool is_low_half(const Process *process, uint64_t word)
{
    bool extended = word == (uint32_t)word || word == (uint64_t)(int32_t)word;
    if (!extended || word + SMALL_NUMBER < 2 * SMALL_NUMBER)
        return false;
    uint64_t total = 0;
    bool found = false;
    for (size_t i = 0; i < process->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(process->mappings, Mapping, i);
        if (mapping->start < HIGH_ADDRESS || !mapping_allows(mapping, 'w'))
            continue;
        total += mapping->end - mapping->start;
        found |= (uint32_t)(word - mapping->start) < mapping->end - mapping->start;
    }
    return found && total <= SPARSE_BYTES;
}

const char *pointer_origin(const Process *process, uint64_t pointer)
{
    if (mappings_find(process->mappings, pointer))
        return NULL;
    if (is_free_link(process, pointer))
        return "freed";
    return is_low_half(process, pointer) ? "truncated" : NULL;
}
