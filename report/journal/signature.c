#include "report/journal/signature.h"

#include <inttypes.h>

#include "report/journal/identity.h"
#include "report/journal/recorded.h"
#include "report/unwind/plumbing.h"

#define SIGNATURE_DIGITS 8
#define SIGNATURE_FRAMES 5
#define LIBC_FRAMES 10 /* as many as may lie between the program and its abort */
#define FUNCTION_ALIGNMENT 16
#define RUNAWAY_FRAMES 44
#define RUNAWAY_DEPTH 32 /* a recursion further from the fault than this is only the way to it */

static const char *module_name(const json_t *frame)
{
    return path_file_name(json_get_text(frame, "module"));
}

static bool is_runtime(const json_t *frame)
{
    return name_is_any(module_name(frame), runtime_modules);
}

static bool is_start_up(const json_t *frame)
{
    return name_is_any(json_get_text(frame, "function"), start_functions);
}

static void drop_start_up(json_t *frames)
{
    for (size_t count = json_array_size(frames); count > 0; count--) {
        const json_t *frame = json_array_get(frames, count - 1);
        /* Stripped, the entry point shows only by what it calls. */
        const json_t *callee = count > 1 ? json_array_get(frames, count - 2) : NULL;
        if (!is_runtime(frame) && !is_start_up(frame) && !is_start_up(callee))
            break;
        json_array_remove(frames, count - 1);
    }
}

/* Without libc's symbols it shows by being aligned like a function, which a return address seldom
 * is. */
static bool is_signal_return(const json_t *frame, const json_t *callee)
{
    const char *function = json_get_text(frame, "function");
    if (function)
        return name_is_any(function, signal_returns);
    if (name_is_any(json_get_text(callee, "function"), signal_entries))
        return true;
    return is_runtime(frame) && !is_runtime(callee) &&
           json_get_int(frame, "offset") % FUNCTION_ALIGNMENT == 0;
}

/* A crash handler is the same for all of a program's bugs, and may be deeper than a signature. */
static void drop_handler(json_t *frames)
{
    bool raised = false;
    size_t count = 0;
    for (size_t i = 0; i < json_array_size(frames); i++) {
        const json_t *frame = json_array_get(frames, i);
        const char *function = json_get_text(frame, "function");
        if (raised && (is_signal_return(frame, json_array_get(frames, i - 1)) ||
                       name_is_any(function, hook_callers)))
            count = i + 1;
        raised |= name_is_any(function, abort_functions) ||
                  name_is_any(function, panic_functions) ||
                  (i == 0 && g_strcmp0(function, "syscall") == 0);
    }
    while (count-- > 0)
        json_array_remove(frames, 0);
}

static bool same_pc(const json_t *frames, size_t one, size_t other)
{
    return json_get_int(json_array_get(frames, one), "pc") ==
           json_get_int(json_array_get(frames, other), "pc");
}

/* systemd stops at 64 frames, so a runaway recursion is one that goes on to the last of them. */
static void mark_recursion(json_t *frames)
{
    size_t count = json_array_size(frames);
    for (size_t cycle = 1; count >= RUNAWAY_FRAMES && 2 * cycle <= count; cycle++) {
        size_t start = count - cycle;
        while (start > 0 && same_pc(frames, start - 1, start - 1 + cycle))
            start--;
        if (count - start >= MAX(RUNAWAY_FRAMES, 2 * cycle)) {
            json_t *frame = json_array_get(frames, start);
            json_set_int(frame, "cycle", (int64_t)cycle);
            json_set_int(frame, "repeats", (int64_t)(count - start + cycle - 1) / (int64_t)cycle);
            return;
        }
    }
}

/* How libc's frames can be told from the program's. */
typedef enum {
    LIBC_BY_MODULE,
    LIBC_BY_NAME, /* it is linked in */
    LIBC_HIDDEN,  /* and stripped */
} Libc;

static Libc find_libc(const json_t *frames)
{
    Libc libc = LIBC_HIDDEN;
    json_each (frame, frames) {
        if (is_runtime(frame))
            return LIBC_BY_MODULE;
        if (json_get_text(frame, "function"))
            libc = LIBC_BY_NAME;
    }
    return libc;
}

/* Of the unwinder's frames, only those that systemd would have recorded count. */
static bool tells_bugs_apart(const json_t *frame, Libc libc)
{
    const char *function = json_get_text(frame, "function");
    return module_name(frame) && !json_get_bool(frame, "inlined") &&
           !json_get_bool(frame, "tail_call") && !json_object_get(frame, "folded") &&
           !plumbing_holds(module_name(frame), function) &&
           !(libc == LIBC_BY_NAME && name_is_any(function, libc_functions));
}

static GPtrArray *places_among(const json_t *frames, Libc libc, size_t from, size_t to, size_t most)
{
    GPtrArray *places = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = from; i < to && places->len < most; i++) {
        const json_t *frame = json_array_get(frames, i);
        const char *function = json_get_text(frame, "function");
        if (tells_bugs_apart(frame, libc))
            g_ptr_array_add(places, function
                                        ? g_strdup(function)
                                        : g_strdup_printf("%s+0x%" PRIx64, module_name(frame),
                                                          (uint64_t)json_get_int(frame, "offset")));
    }
    return places;
}

static int compare_places(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

/* The places that tell this bug from another, the most telling first. Where a stack overflows is
 * chance, so then they are those of the recursion, in an order that does not depend on it. */
static GPtrArray *telling_places(const json_t *frames, Libc libc)
{
    size_t count = json_array_size(frames);
    for (size_t i = 0; i < MIN(count, RUNAWAY_DEPTH); i++) {
        const json_t *frame = json_array_get(frames, i);
        int64_t cycle = json_get_int(frame, "cycle");
        if (cycle * json_get_int(frame, "repeats") < RUNAWAY_FRAMES)
            continue;
        g_autoptr(GPtrArray) places =
            places_among(frames, libc, i, MIN(i + (size_t)cycle, count), SIZE_MAX);
        g_ptr_array_sort(places, compare_places);
        if (places->len > 0)
            return g_steal_pointer(&places);
    }
    return places_among(frames, libc, 0, count,
                        libc == LIBC_HIDDEN ? SIGNATURE_FRAMES + LIBC_FRAMES : SIGNATURE_FRAMES);
}

/* Those of what systemd recorded, folded as the unwinder would have. */
static GPtrArray *recorded_places(const Crash *crash)
{
    g_autoptr(json_t) frames = recorded_crashing_frames(crash);
    Libc libc = find_libc(frames);
    drop_start_up(frames);
    drop_handler(frames);
    mark_recursion(frames);
    return telling_places(frames, libc);
}

char *signature_of(const Crash *crash, const json_t *stack)
{
    /* With an entry, only what it holds: the list and the history have no more to go by. */
    g_autoptr(GPtrArray) places =
        crash->cursor || !stack ? recorded_places(crash) : telling_places(stack, find_libc(stack));
    /* The label and not the path, which differs among machines and may name the user. */
    g_autoptr(Identity) identity = identity_of(crash);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%d %s", crash->signal, identity->label);
    for (unsigned i = 0; i < places->len; i++)
        g_string_append_printf(text, "\n%s", (char *)places->pdata[i]);

    char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    digest[SIGNATURE_DIGITS] = '\0';
    return digest;
}

char *signature_place(const Crash *crash)
{
    g_autoptr(GPtrArray) places = recorded_places(crash);
    return places->len ? g_strdup(places->pdata[0]) : NULL;
}
