/* The text that the unwinder parses itself: maps, mount tables, and the names found through them.
 */

#include "report/unwind/elf/mounts.h"
#include "report/unwind/elf/names.h"
#include "report/unwind/process/mappings.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);

    g_autoptr(GArray) mappings = mappings_parse(text);
    for (size_t i = 0; i < mappings->len; i++) {
        const Mapping *mapping = &g_array_index(mappings, Mapping, i);
        g_assert_cmpuint(mapping->start, <, mapping->end);
        g_assert_true(i == 0 || mapping[-1].start <= mapping->start);
    }

    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    mounts_translate(text, "/app/bin/tiles", paths);

    g_autofree char *name = name_shorten(text);
    g_assert_cmpuint(strlen(name), <=, strlen(text));
    return 0;
}
