#include <string.h>

#include "base/text.h"
#include "report/text/sections.h"
#include "report/unwind/plumbing.h"

#define FUNCTION_MOST 140
#define ALIGNED_MOST 44 /* a longer name pushes its own row along, not the whole column */
#define HEAD_BYTES 4500
#define TAIL_ROWS 6
#define ARGUMENTS_MOST 8
#define GROUPS_MOST 12
#define GROUP_FRAMES 6

static const char *file_name(const json_t *frame)
{
    return path_file_name(json_get_text(frame, "file"));
}

static void append_line_number(GString *out, const json_t *frame)
{
    text_append_inline(out, file_name(frame), NAME_MOST);
    if (file_name(frame) && json_get_int(frame, "line") > 0)
        g_string_append_printf(out, ":%lld", (long long)json_get_int(frame, "line"));
}

static void append_address(GString *out, const json_t *frame)
{
    const char *module = json_get_text(frame, "module");
    const char *offset = json_get_text(frame, "offset");
    text_append_inline(out, module, NAME_MOST);
    if (offset)
        g_string_append_printf(out, "%s%s", module ? "+" : "", offset);
    if (!module && !offset)
        g_string_append(out, "a corrupt address");
}

/* "vector<int>::at" becomes "vector::at"; "operator<" and Rust's "<T as Trait>" stay. */
static void drop_template_arguments(char *name)
{
    char *kept = name;
    int depth = 0;
    for (const char *at = name; *at; at++) {
        *kept = *at;
        bool follows_name = kept > name && (g_ascii_isalnum(kept[-1]) || kept[-1] == '_') &&
                            !(kept - name >= 8 && strncmp(kept - 8, "operator", 8) == 0);
        if (*at == '<' && (depth > 0 || follows_name))
            depth++;
        else if (depth > 0)
            depth -= *at == '>' && at[-1] != '-';
        else
            kept++;
    }
    *kept = '\0';
}

/* A C++ name's parameters help in the stack, and crowd out everything else in one line. */
static void append_short_name(GString *out, const json_t *frame)
{
    const char *function = json_get_text(frame, "function");
    if (!function) {
        append_address(out, frame);
        return;
    }
    size_t length = strlen(function);
    const char *close = strrchr(function, ')');
    bool has_parameters = close && (!close[1] || close[1] == ' ');
    for (ptrdiff_t at = has_parameters ? close - function : 0, depth = 0; at > 0; at--) {
        depth += (function[at] == ')') - (function[at] == '(');
        if (depth == 0) {
            length = (size_t)at;
            break;
        }
    }
    /* DWARF gives a lambda no more than this. */
    if (g_str_has_suffix(function, "operator()"))
        length = strlen(function);
    g_autofree char *name = g_strndup(function, length);
    drop_template_arguments(name);
    text_append_inline(out, name, NAME_MOST);
}

void render_place(GString *out, const json_t *frame)
{
    append_short_name(out, frame);
    if (file_name(frame)) {
        g_string_append(out, ", ");
        append_line_number(out, frame);
    } else if (json_get_text(frame, "function") && json_get_text(frame, "module")) {
        g_string_append(out, " (");
        text_append_inline(out, json_get_text(frame, "module"), NAME_MOST);
        g_string_append_c(out, ')');
    }
}

typedef struct {
    size_t place;
    size_t address;
} Columns;

static Columns measure(const json_t *stack)
{
    size_t function = 2;
    size_t place = 0;
    json_each (frame, stack) {
        if (json_get_text(frame, "folded"))
            continue;
        const char *name = json_get_text(frame, "function");
        g_autoptr(GString) line = g_string_new(NULL);
        append_line_number(line, frame);
        if (name && strlen(name) <= ALIGNED_MOST)
            function = MAX(function, strlen(name));
        if (line->len > 0 && line->len <= ALIGNED_MOST)
            place = MAX(place, line->len + 2);
    }
    return (Columns){function + 4, function + 4 + place};
}

static void append_depth(GString *row, const json_t *frame)
{
    json_each (argument, json_object_get(frame, "arguments")) {
        if (argument_index == ARGUMENTS_MOST) {
            g_string_append(row, ", …");
            break;
        }
        g_string_append(row, argument_index ? ", " : "      with ");
        text_append_inline(row, json_get_text(argument, "name"), NAME_MOST);
        g_string_append(row, " = ");
        text_append_inline(row, json_get_text(argument, "value"), NAME_MOST);
    }
    if (json_array_size(json_object_get(frame, "arguments")) > 0)
        g_string_append_c(row, '\n');

    json_each (line, json_object_get(frame, "source")) {
        long long number = json_get_int(line, "line");
        g_string_append_printf(row, "    %c %4lld | ",
                               number == json_get_int(frame, "line") ? '*' : ' ', number);
        text_append_inline(row, json_get_text(line, "text"), FUNCTION_MOST);
        g_string_append_c(row, '\n');
    }
}

static char *frame_row(const json_t *frame, Columns columns)
{
    GString *row = g_string_new(json_get_bool(frame, "culprit") ? "> " : "  ");
    const char *function = json_get_text(frame, "function");
    text_append_inline(row, function ? function : "??", FUNCTION_MOST);
    text_pad(row, columns.place);
    if (file_name(frame)) {
        append_line_number(row, frame);
        g_string_append_c(row, ' ');
    }
    if (columns.address > columns.place)
        text_pad(row, columns.address);
    append_address(row, frame);
    if (json_get_bool(frame, "inlined"))
        g_string_append(row, " (inlined)");
    else if (json_get_bool(frame, "tail_call"))
        g_string_append(row, " (tail call)");
    g_string_append_c(row, '\n');
    append_depth(row, frame);
    return g_string_free(row, false);
}

/* One row for the frames from @index that are folded alike; @index moves to the last of them. */
static char *folded_row(const json_t *stack, size_t *index)
{
    const char *kind = json_get_text(json_array_get(stack, *index), "folded");
    size_t first = *index;
    while (g_strcmp0(json_get_text(json_array_get(stack, *index + 1), "folded"), kind) == 0)
        ++*index;

    size_t count = *index - first + 1;
    bool start_up = g_str_equal(kind, "start-up");
    GString *row = g_string_new(NULL);
    g_string_printf(row, "  (%zu frame%s of %s", count, text_plural((gint64)count),
                    g_str_equal(kind, "handler") ? "signal handling" : kind);
    for (size_t i = *index + 1; !start_up && i-- > first;) {
        const json_t *entry = json_array_get(stack, i);
        const char *function = json_get_text(entry, "function");
        if (function && !g_str_equal(function, kind) && !strstr(function, "restore_rt")) {
            g_string_append(row, ", from ");
            append_short_name(row, entry);
            break;
        }
        if (function && g_str_equal(function, kind))
            break;
    }
    g_string_append(row, ")\n");
    return g_string_free(row, false);
}

static char *repeat_row(const json_t *frame)
{
    long long cycle = json_get_int(frame, "cycle");
    long long repeats = json_get_int(frame, "repeats");
    return cycle > 1 ? g_strdup_printf("  (these %lld frames, %lld times over)\n", cycle, repeats)
                     : g_strdup_printf("  (this frame, %lld times over)\n", repeats);
}

static GPtrArray *stack_rows(const json_t *stack)
{
    GPtrArray *rows = g_ptr_array_new_with_free_func(g_free);
    Columns columns = measure(stack);
    const json_t *cycle = NULL;
    size_t cycle_end = 0;
    for (size_t i = 0; i < json_array_size(stack); i++) {
        const json_t *frame = json_array_get(stack, i);
        if (json_get_int(frame, "repeats") > 1) {
            cycle = frame;
            cycle_end = i + (size_t)MAX(json_get_int(frame, "cycle"), 1) - 1;
        }
        bool folded = json_get_text(frame, "folded") && !json_get_bool(frame, "culprit");
        g_ptr_array_add(rows, folded ? folded_row(stack, &i) : frame_row(frame, columns));
        if (cycle && i >= cycle_end)
            g_ptr_array_add(rows, repeat_row(g_steal_pointer(&cycle)));
    }
    return rows;
}

void render_stack(GString *out, const json_t *crash)
{
    g_autoptr(GPtrArray) rows = stack_rows(json_object_get(crash, "stack"));
    if (rows->len > 0)
        g_string_append(out, "\nStack\n");

    size_t start = out->len;
    for (size_t i = 0; i < rows->len; i++) {
        if (out->len - start > HEAD_BYTES && i + TAIL_ROWS + 1 < rows->len) {
            g_string_append_printf(out, "  (%zu more, in the JSON report)\n",
                                   rows->len - TAIL_ROWS - i);
            i = rows->len - TAIL_ROWS;
        }
        g_string_append(out, rows->pdata[i]);
    }
}

/* The top says what a thread waits for and the bottom whose thread it is, so the middle goes. */
static void append_chain(GString *out, const json_t *stack)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    json_each (frame, stack)
        if (!json_get_text(frame, "folded"))
            g_ptr_array_add(frames, frame);
    if (frames->len == 0)
        g_string_append(out, json_array_size(stack) ? "start-up" : "an unknown place");

    for (size_t i = 0; i < frames->len; i++) {
        if (i == GROUP_FRAMES - 2 && frames->len > GROUP_FRAMES) {
            g_string_append(out, " < …");
            i = frames->len - 2;
        }
        g_string_append(out, i ? " < " : "");
        append_short_name(out, frames->pdata[i]);
    }
}

/* Counts by chain, since stacks that differ only in what a chain leaves out would look repeated. */
static json_t *count_chains(const json_t *groups)
{
    json_t *counts = json_object();
    json_each (group, groups) {
        g_autoptr(GString) chain = g_string_new(NULL);
        append_chain(chain, json_object_get(group, "stack"));
        json_set_int(counts, chain->str,
                     json_get_int(counts, chain->str) + json_get_int(group, "count"));
    }
    return counts;
}

void render_other_threads(GString *out, const json_t *crash)
{
    g_autoptr(json_t) counts = count_chains(json_object_get(crash, "threads"));
    if (json_object_size(counts) > 0)
        g_string_append(out, "\nOther threads\n");

    size_t start = out->len;
    size_t shown = 0;
    long long left_out = 0;
    const char *chain = NULL;
    json_t *count = NULL;
    json_object_foreach (counts, chain, count) {
        if (shown++ >= GROUPS_MOST || out->len - start > HEAD_BYTES / 2)
            left_out += json_integer_value(count);
        else
            g_string_append_printf(out, "  %lld in %s\n", json_integer_value(count), chain);
    }
    if (left_out)
        g_string_append_printf(out, "  (%lld more, in the JSON report)\n", left_out);
}
