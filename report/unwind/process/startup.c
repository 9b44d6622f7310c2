#include "report/unwind/process/startup.h"

#include "report/unwind/process/bytes.h"

/* The kernel allows a quarter of the stack limit, which is usually 2 MiB. */
#define STARTUP_LIMIT ((uint64_t)4 << 20)
#define POINTERS_LIMIT ((uint64_t)256 << 10)

/* Upwards: argc, the argument pointers, NULL, the environment's pointers, NULL, the auxiliary
 * vector, random bytes, the arguments' text, the environment's, and the program's path. */
static bool find_arguments(Process *process, uint64_t *count, uint64_t *first)
{
    uint64_t random = process_auxv(process, AT_RANDOM);
    uint64_t end = process_auxv(process, AT_EXECFN);
    uint64_t word = 0;
    uint64_t at = random / 8 * 8;
    /* Past the auxiliary vector, whose small numbers would pass for argc. */
    uint64_t opening = load64(g_bytes_get_data(process->auxv, NULL));
    uint64_t value = process_auxv(process, opening);
    for (uint64_t above = 0; word != opening || above != value;) {
        above = word;
        at -= 8;
        if (random - at > 4096 || !process_read_word(process, at, &word))
            return false;
    }

    /* Programs reorder and replace the pointers, but the text stays where it was. */
    *first = end;
    while (random - at < POINTERS_LIMIT && process_read_word(process, at -= 8, &word)) {
        if (word > random && word < *first)
            *first = word;
        if (word > 0 && word < POINTERS_LIMIT / 8) {
            *count = word;
            return end - *first <= STARTUP_LIMIT;
        }
    }
    return false;
}

void startup_describe(Process *process, json_t *description)
{
    uint64_t count = 0;
    uint64_t first = 0;
    bool found = process_auxv(process, AT_RANDOM) && find_arguments(process, &count, &first);
    size_t size = found ? process_auxv(process, AT_EXECFN) - first : 0;
    g_autofree char *text = g_malloc0(size + 1);
    if (size == 0 || !process_read(process, first, text, size)) {
        g_auto(GStrv) words = g_strsplit(g_strchomp(process->command), " ", -1);
        json_object_set_new(description, "arguments", json_from_strv((const char *const *)words));
        return;
    }

    json_t *arguments = json_array();
    json_t *environment = json_array();
    for (const char *at = text; at < text + size; at += strlen(at) + 1) {
        if (json_array_size(arguments) < count)
            json_array_append_new(arguments, json_text(at));
        else if (strchr(at, '='))
            json_array_append_new(environment, json_text(at));
    }
    json_object_set_new(description, "arguments", arguments);
    json_object_set_new(description, "environment", environment);
}
