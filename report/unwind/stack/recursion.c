#include "report/unwind/stack/recursion.h"

#define FEWEST_ROUNDS 4
#define HEAD_ROWS 160
#define TAIL_ROWS 64

static void row_clear(void *row)
{
    g_free(((Row *)row)->symbol);
}

/* The cycle that covers the most frames from @start, and in @length how many. 0 for none. */
static size_t find_cycle(const Trace *trace, size_t start, size_t *length)
{
    const Frame *frames = trace_frame(trace, start);
    size_t left = trace->frames->len - start;
    size_t best = 0;
    *length = 0;
    for (size_t cycle = 1; cycle <= LONGEST_CYCLE && cycle * FEWEST_ROUNDS <= left; cycle++) {
        if (best && cycle % best == 0 && *length >= 2 * cycle)
            continue;
        size_t end = cycle;
        while (end < left && frames[end].pc == frames[end - cycle].pc)
            end++;
        if (end >= cycle * FEWEST_ROUNDS && end > *length) {
            best = cycle;
            *length = end;
        }
    }
    return best;
}

/* Once the head is full, the tail keeps only its latest rows. */
static void drop_middle(GArray *rows, size_t *omitted)
{
    size_t from = HEAD_ROWS;
    size_t to = rows->len - TAIL_ROWS;
    for (size_t i = 0; i < rows->len; i++) {
        size_t end = i + g_array_index(rows, Row, i).cycle;
        from = i < from && from < end ? end : from;
        to = i < to && to < end ? i : to;
    }
    if (from >= to)
        return;
    for (size_t i = from; i < to; i++) {
        const Row *row = &g_array_index(rows, Row, i);
        *omitted += 1 + (row->cycle ? row->cycle * (row->repeats - 1) : 0);
    }
    g_array_remove_range(rows, from, to - from);
}

GArray *recursion_collapse(const Trace *trace, size_t *omitted)
{
    GArray *rows = g_array_new(false, true, sizeof(Row));
    g_array_set_clear_func(rows, row_clear);
    *omitted = 0;
    for (size_t at = 0, length = 0; at < trace->frames->len; at += length) {
        size_t cycle = find_cycle(trace, at, &length);
        /* Rounds are counted from the way in, which unlike the top is the same in every run. */
        size_t spare = cycle ? length % cycle : 1;
        length = MAX(length, 1);
        size_t skipped = trace->skipped_at - at < length ? trace->skipped : 0;
        for (size_t i = 0; i < spare + cycle; i++) {
            Row row = {at + i};
            if (i == spare)
                row = (Row){at + i, cycle, (length + skipped) / cycle};
            g_array_append_val(rows, row);
        }
        if (rows->len > 16 * HEAD_ROWS)
            drop_middle(rows, omitted);
    }
    if (rows->len > HEAD_ROWS + TAIL_ROWS)
        drop_middle(rows, omitted);
    return rows;
}
