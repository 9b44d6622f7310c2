#include "report/unwind/stack/stack.h"

#include "report/unwind/elf/names.h"
#include "report/unwind/elf/places.h"
#include "report/unwind/elf/symbols.h"
#include "report/unwind/gaps.h"
#include "report/unwind/stack/deep.h"
#include "report/unwind/stack/fold.h"
#include "report/unwind/stack/tail-call.h"

#define DEEP_FRAMES 3
#define RUNAWAY_ROUNDS 100
#define RUNAWAY_START 64
#define GROUP_LIMIT 1024

/* How likely a frame is to hold the bug. */
typedef enum {
    RANK_NONE,
    RANK_GENERATED,
    RANK_BYSTANDER,
    RANK_INTERPRETER,
    RANK_LINKED_IN,
    RANK_SUSPECT,
    RANK_RUNAWAY,
} Rank;

typedef struct {
    Modules *modules;
    const Trace *trace;
    bool crashed;
    GArray *rows;
    size_t omitted;
    bool has_suspect; /* a frame of the program's, or of a library other than the runtime */

    json_t *frames;
    json_t *culprit;
    Rank culprit_rank;
    unsigned deepened;
} Builder;

static const json_t *recorded_frame(const Builder *builder, const Row *row)
{
    return json_array_get(builder->trace->recorded, row->index);
}

/* Where the file is gone, systemd's name for a frame stands, if it read the right one then. */
static void name_row(Builder *builder, Row *row)
{
    const Frame *frame = trace_frame(builder->trace, row->index);
    row->interrupted = frame->exact;
    row->module = modules_find(builder->modules, frame_address(frame));
    row->symbol = frame->signal_return ? NULL : symbols_function(row->module, frame_address(frame));
    /* makecontext() leaves a return address that no call precedes. */
    if (!row->symbol && !frame->exact && row->index + 1 == builder->trace->frames->len) {
        g_autofree char *next = symbols_function(row->module, frame->pc);
        if (g_strcmp0(next, "__start_context") == 0)
            row->symbol = g_steal_pointer(&next);
    }
    const char *path = json_get_text(recorded_frame(builder, row), "module");
    row->module_name = row->module ? row->module->name : path_file_name(path);
    if (row->module)
        row->module->listed = true;
    if (row->symbol || frame->signal_return ||
        (row->module && (row->module->file || row->module->mistaken)))
        return;

    const json_t *recorded = json_object_get(builder->modules->request, "recorded");
    json_each (thread, json_object_get(recorded, "threads")) {
        json_each (item, json_object_get(thread, "frames")) {
            if ((uint64_t)json_get_int(item, "pc") == frame->pc &&
                json_get_text(item, "function")) {
                row->symbol = name_readable(json_get_text(item, "function"));
                return;
            }
        }
    }
}

static json_t *add_frame(Builder *builder, const Row *row, const Place *place)
{
    json_t *frame = json_object();
    if (place->function)
        json_set_text(frame, "function", place->function);
    if (place->file)
        json_set_text(frame, "file", place->file);
    if (place->file && place->line > 0)
        json_set_int(frame, "line", place->line);

    uint64_t pc = trace_frame(builder->trace, row->index)->pc;
    if (row->module) {
        json_set_text(frame, "module", row->module->name);
        json_set_int(frame, "offset", (int64_t)(pc - row->module->head->start));
    } else if (row->module_name) {
        json_set_text(frame, "module", row->module_name);
        json_set_int(frame, "offset", json_get_int(recorded_frame(builder, row), "offset"));
    } else {
        json_set_int(frame, "offset", (int64_t)pc);
    }
    if (row->folded)
        json_set_text(frame, "folded", row->folded);
    json_array_append_new(builder->frames, frame);
    return frame;
}

/* When a stack overflows, what the recursion last called is on top by chance. */
static Rank rank_frame(const Builder *builder, const Row *row, const json_t *frame, bool runaway)
{
    const char *file = json_get_text(frame, "file");
    uint64_t pc = trace_frame(builder->trace, row->index)->pc;
    if (row->folded || (!row->module_name && !modules_is_code(builder->modules, pc)))
        return RANK_NONE;
    /* Go's runtime dies on a stack of its own, away from the goroutine that is to blame. */
    if (name_is_any(row->symbol, go_runtime))
        return RANK_NONE;
    if (!row->module_name)
        return RANK_GENERATED;
    if (fold_is_bystander(row, json_get_text(frame, "function"), file))
        return RANK_BYSTANDER;
    if (fold_is_interpreter(row) && !runaway)
        return RANK_INTERPRETER;
    /* Where the libraries are linked in, having lines is what sets the program's code apart. */
    if (!file && fold_is_static(row))
        return runaway ? RANK_SUSPECT : RANK_LINKED_IN;
    return runaway ? RANK_RUNAWAY : RANK_SUSPECT;
}

static void consider_culprit(Builder *builder, const Row *row, json_t *frame, bool runaway)
{
    Rank rank = rank_frame(builder, row, frame, runaway);
    if (rank > builder->culprit_rank) {
        builder->culprit = frame;
        builder->culprit_rank = rank;
    }
    /* An extension answers for its calls to the interpreter, but not for a script that it ran. */
    if (builder->culprit_rank == RANK_INTERPRETER && name_is_any(row->symbol, interpreter_loops))
        builder->culprit_rank = RANK_SUSPECT;
}

/* The DWARF of the system's libraries takes longer to unpack than all the rest of a report. They
 * are where other threads wait, and libc's lines matter only when there is nobody else to blame. */
static bool wants_dwarf(const Builder *builder, const Row *row)
{
    if (!row->module || (row->folded && !fold_may_hide_program(row)))
        return false;
    if (!module_is_installed(row->module))
        return true;
    bool spared = builder->has_suspect && row->module->debug && fold_is_runtime(row) &&
                  !json_get_bool(builder->modules->request, "deep");
    return builder->crashed && !spared;
}

/* How many of @places, from the innermost, are more than the start-up code around them. */
static size_t count_shown(const Row *row, const GArray *places)
{
    size_t count = places->len;
    for (; count > 0 && fold_may_hide_program(row); count--) {
        const Place *place = &g_array_index(places, Place, count - 1);
        if (!fold_is_bystander(row, place->function, place->file))
            break;
    }
    return count;
}

/* std::function and Rust's closures go through the same templates in the middle of a stack. */
static bool ends_in_start_up(const Builder *builder, const Row *row)
{
    const Row *last = &g_array_index(builder->rows, Row, builder->rows->len - 1);
    return g_strcmp0(row[row < last].folded, "start-up") == 0;
}

static void add_tail_call(Builder *builder, const Row *row, bool runaway)
{
    if (!builder->crashed || row->folded || row == &g_array_index(builder->rows, Row, 0))
        return;
    uint64_t address = 0;
    g_autoptr(GArray) places = tail_call_find(builder->trace, row, row - 1, &address);
    for (size_t i = 0; places && i < places->len; i++) {
        json_t *frame = add_frame(builder, row, &g_array_index(places, Place, i));
        json_set_int(frame, "offset", (int64_t)(address - row->module->head->start));
        json_set_bool(frame, "inlined", i + 1 < places->len);
        json_set_bool(frame, "tail_call", true);
        consider_culprit(builder, row, frame, runaway);
    }
}

static void add_row(Builder *builder, const Row *row, bool runaway)
{
    uint64_t address = frame_address(trace_frame(builder->trace, row->index));
    g_autoptr(GArray) places = wants_dwarf(builder, row) ? places_find(row->module, address) : NULL;
    if (!places) {
        json_t *frame = add_frame(builder, row, &(Place){.function = row->symbol});
        consider_culprit(builder, row, frame, runaway);
        return;
    }

    add_tail_call(builder, row, runaway);
    bool deep = builder->crashed && json_get_bool(builder->modules->request, "deep");
    size_t shown = count_shown(row, places);
    for (size_t i = 0; i < places->len; i++) {
        const Place *place = &g_array_index(places, Place, i);
        Row part = *row;
        if (shown > 0 && fold_may_hide_program(row) && ends_in_start_up(builder, row))
            part.folded = i < shown ? NULL : "start-up";
        json_t *frame = add_frame(builder, &part, place);
        if (i + 1 < places->len)
            json_set_bool(frame, "inlined", true);
        consider_culprit(builder, &part, frame, runaway);
        if (deep && !fold_is_bystander(row, place->function, place->file) &&
            builder->deepened++ < DEEP_FRAMES)
            deep_add(frame, row->module, builder->trace, row->index, places, i);
    }
}

/* Whether the function of row @index is one of a runaway recursion's, at or below that row. */
static bool is_runaway(const Builder *builder, size_t index)
{
    if (!builder->crashed || builder->trace->frames->len <= 10 * RUNAWAY_ROUNDS)
        return false;
    const Row *rows = &g_array_index(builder->rows, Row, 0);
    for (size_t i = 0; i < MIN(builder->rows->len, RUNAWAY_START); i++)
        for (size_t j = i; rows[i].repeats >= RUNAWAY_ROUNDS && j < i + rows[i].cycle; j++)
            if (j == index ||
                (j > index && rows[j].symbol && rows[j].module == rows[index].module &&
                 g_strcmp0(rows[j].symbol, rows[index].symbol) == 0))
                return true;
    return false;
}

static void build(Builder *builder, size_t blamed)
{
    GArray *rows = builder->rows = recursion_collapse(builder->trace, &builder->omitted);
    for (size_t i = 0; i < rows->len; i++)
        name_row(builder, &g_array_index(rows, Row, i));
    fold_rows(rows, builder->trace, blamed, signal_is_fault(&builder->modules->process->signal));
    if (!builder->crashed)
        fold_waiting(rows);
    for (size_t i = 0; i < rows->len; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        builder->has_suspect |= !row->folded && row->module && !fold_is_runtime(row);
    }

    builder->frames = json_array();
    for (size_t i = 0; i < rows->len;) {
        const Row *row = &g_array_index(rows, Row, i);
        size_t first = json_array_size(builder->frames);
        for (size_t end = i + MAX(row->cycle, 1); i < end; i++)
            add_row(builder, &g_array_index(rows, Row, i), is_runaway(builder, i));
        if (row->cycle) {
            json_t *frame = json_array_get(builder->frames, first);
            json_set_int(frame, "cycle", (int64_t)(json_array_size(builder->frames) - first));
            json_set_int(frame, "repeats", (int64_t)row->repeats);
        }
    }
}

static void add_gaps(const Builder *builder, json_t *gaps)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    const Row *row = NULL;
    const char *unplaced = NULL;
    for (size_t i = 0; i < builder->rows->len; i++) {
        row = &g_array_index(builder->rows, Row, i);
        if (row->module && (!row->folded || !row->module->file) &&
            g_hash_table_add(seen, row->module))
            gaps_add_module(gaps, row->module);
        if (!row->module && row->module_name && !row->folded)
            unplaced = unplaced ?: row->module_name;
    }
    if (unplaced)
        gaps_add(gaps, "line numbers", RERUN_REMEDY,
                 "the journal does not say which file %s was, and there is no core to ask",
                 unplaced);
    if (builder->omitted)
        gaps_add(gaps, "frames", NULL, "%zu from the middle of a very deep stack are left out",
                 builder->omitted);
    if (row)
        gaps_add_stack_end(gaps, builder->modules, builder->trace, row->folded != NULL);
}

json_t *stack_of_crash(Modules *modules, const Trace *trace, size_t blamed, json_t *gaps)
{
    Builder builder = {modules, trace, .crashed = true};
    build(&builder, blamed);
    if (builder.culprit && !fold_missed_plumbing(builder.rows, trace))
        json_set_bool(builder.culprit, "culprit", true);
    add_gaps(&builder, gaps);
    g_array_unref(builder.rows);
    return builder.frames;
}

static GBytes *trace_key(const Trace *trace)
{
    uint64_t *addresses = g_new(uint64_t, trace->frames->len);
    for (size_t i = 0; i < trace->frames->len; i++)
        addresses[i] = trace_frame(trace, i)->pc;
    return g_bytes_new_take(addresses, trace->frames->len * sizeof *addresses);
}

static int compare_counts(const void *left, const void *right)
{
    return (int)(json_get_int(*(json_t *const *)right, "count") -
                 json_get_int(*(json_t *const *)left, "count"));
}

static json_t *group_new(Modules *modules, const Trace *trace)
{
    Builder builder = {modules, trace};
    build(&builder, 0);
    g_array_unref(builder.rows);
    return json_pack("{si s[] so}", "count", 0, "tids", "stack", builder.frames);
}

json_t *stack_of_others(Modules *modules, Stepper *stepper)
{
    g_autoptr(GHashTable) by_key =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    for (size_t i = 1; i < modules->process->threads->len; i++) {
        g_autoptr(Trace) trace = trace_thread(modules, stepper, i, false);
        g_autoptr(GBytes) key = trace_key(trace);
        /* Past the limit, threads with a new stack are only counted, as one group with none. */
        if (groups->len >= GROUP_LIMIT && !g_hash_table_contains(by_key, key)) {
            g_array_set_size(trace->frames, 0);
            g_bytes_unref(key);
            key = trace_key(trace);
        }
        json_t *group = g_hash_table_lookup(by_key, key);
        if (!group) {
            group = group_new(modules, trace);
            g_hash_table_insert(by_key, g_steal_pointer(&key), group);
            g_ptr_array_add(groups, group);
        }
        json_set_int(group, "count", json_get_int(group, "count") + 1);
        json_array_append_new(json_object_get(group, "tids"),
                              json_integer(process_thread(modules->process, i)->tid));
    }

    g_ptr_array_sort(groups, compare_counts);
    json_t *list = json_array();
    for (size_t i = 0; i < groups->len; i++)
        json_array_append_new(list, groups->pdata[i]);
    return list;
}
