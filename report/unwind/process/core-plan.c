#include "report/unwind/process/core-plan.h"

#include <signal.h>

#include "report/unwind/process/bytes.h"

#define KIB ((uint64_t)1024)
#define MIB (KIB * KIB)
#define PAGE (4 * KIB)

#define WHOLE_STACK (8 * MIB + 256 * KIB)
#define TAILS_BUDGET (8 * MIB)
#define THREADS_BUDGET (12 * MIB)
#define GO_HEAP_STEP (4 * MIB)
#define RED_ZONE 128
#define CANDIDATE_LIMIT 128
#define GLIB_MARK "ERROR:" /* "[DOMAIN:]ERROR:FILE:LINE:...", anywhere on the heap */

static const Segment *segment_at(const Core *core, size_t index)
{
    return index < core->segments->len ? &g_array_index(core->segments, Segment, index) : NULL;
}

/* The stored part of [@address, @address + @size), up to the end of one segment. */
static void want(Core *core, uint64_t address, uint64_t size)
{
    for (size_t i = core_search(core, address);; i++) {
        const Segment *segment = segment_at(core, i);
        if (!segment || (segment->address > address && segment->address - address >= size))
            return;
        /* An overflowed stack pointer is in the guard below its stack. */
        uint64_t inside = address > segment->address ? address - segment->address : 0;
        if (inside < segment->stored && segment->flags != 0) {
            reader_want(core->reader, segment->offset + inside,
                        MIN(size, segment->stored - inside));
            return;
        }
    }
}

static void want_below(Core *core, uint64_t address, uint64_t size)
{
    const Segment *segment = segment_at(core, core_search(core, address));
    if (segment && segment->address <= address) {
        size = MIN(size, address - segment->address);
        want(core, address - size, size + PAGE);
    }
}

/* glibc maps pages for its message, and starts them with their size. */
static bool is_glibc_message(const uint8_t *page)
{
    uint32_t size = load32(page);
    if (size == 0 || size % PAGE != 0 || size > MIB)
        return false;
    for (size_t i = 4; i < 12; i++)
        if (page[i] < ' ')
            return false;
    return true;
}

static void watch_for_glibc(Core *core, uint64_t offset, const uint8_t *block, size_t size)
{
    /* gcore does not align its segments in the file, but each has whole pages. */
    const Segment *first = segment_at(core, 0);
    size_t at = first ? (first->offset - offset) % PAGE : size;
    for (; at + 12 <= size && core->glibc_candidates > 0; at += PAGE) {
        if (is_glibc_message(block + at)) {
            reader_want(core->reader, offset + at, MIN(load32(block + at), 2 * PAGE));
            core->glibc_candidates--;
        }
    }
}

/* Keeps the pages around each @mark. memchr() is several times as fast as memmem(), unless the
 * block is full of that one letter. */
static void watch_for_mark(Core *core, uint64_t offset, const uint8_t *block, size_t size,
                           const char *mark, unsigned *candidates)
{
    const size_t length = strlen(mark);
    size_t misses = 0;
    for (size_t at = 0; at + length<size && * candidates> 0; at++) {
        const uint8_t *found = misses++ < size / 64
                                   ? memchr(block + at, mark[0], size - at - length)
                                   : memmem(block + at, size - at - 1, mark, length);
        if (!found)
            return;
        at = found - block;
        if (memcmp(found, mark, length) == 0 && found[length] != ' ') {
            reader_want(core->reader, offset + at - MIN(at, PAGE), 3 * PAGE);
            --*candidates;
        }
    }
}

/* An abort message comes earlier in the file than the pointer to it, so it is known by its look. */
static void watch_for_messages(void *data, uint64_t offset, const uint8_t *block, size_t size)
{
    Core *core = data;
    watch_for_glibc(core, offset, block, size);
    watch_for_mark(core, offset, block, size, GLIB_MARK, &core->glib_candidates);
    watch_for_mark(core, offset, block, size, EXCEPTION_MARK, &core->exception_candidates);
}

/* Stacks grow from the end of a segment, a library's variables are a small segment whole, and a
 * file's build ID is on its first page. */
void core_plan_blindly(Core *core)
{
    size_t writable = 1;
    for (size_t i = 0; i < core->segments->len; i++)
        writable += (segment_at(core, i)->flags & PF_W) != 0;
    uint64_t share = MIN(TAILS_BUDGET / writable, 256 * KIB);

    uint64_t heads = 0;
    for (size_t i = 0; i < core->segments->len; i++) {
        const Segment *segment = segment_at(core, i);
        uint64_t tail = MIN(segment->stored, share);
        if (!(segment->flags & PF_W) && segment->flags != 0 && segment->stored > 0 &&
            heads++ < 1024)
            reader_want(core->reader, segment->offset, segment->flags & PF_X ? 4 * PAGE : PAGE);
        else if ((segment->flags & PF_W) && share >= PAGE / 2)
            reader_want(core->reader, segment->offset + segment->stored - tail, tail);
    }
    core->glibc_candidates = CANDIDATE_LIMIT;
    reader_watch(core->reader, watch_for_messages, core);
}

/* Go raises its signals without libc. The first goroutines and their stacks are at the start of
 * its heap, which is known by its round size and address. */
static void plan_for_go(Core *core)
{
    for (size_t i = 0; i < core->segments->len; i++) {
        const Segment *segment = segment_at(core, i);
        if (segment->flags & PF_W && (segment->address | segment->size) % GO_HEAP_STEP == 0) {
            want(core, segment->address, 2 * GO_HEAP_STEP);
            return;
        }
    }
}

/* The variables that point to last words, and the tables that give an exception's type. */
static void plan_for_abort(Core *core, const Process *process)
{
    const Mapping *program = mappings_find(process->mappings, process_auxv(process, AT_ENTRY));
    for (size_t i = 0; i < process->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(process->mappings, Mapping, i);
        if (!mapping_is_file(mapping))
            continue;
        bool glib = strstr(mapping->path, "/libglib-2.0.so");
        bool cxx = strstr(mapping->path, "/libstdc++.so");
        if (glib)
            core->glib_candidates = CANDIDATE_LIMIT;
        if (cxx)
            core->exception_candidates = CANDIDATE_LIMIT;
        if (!glib && !cxx && !strstr(mapping->path, "/libc.so") &&
            !(program && g_strcmp0(program->path, mapping->path) == 0))
            continue;
        want(core, mapping->start, MIN(mapping->end - mapping->start, MIB));
        if (mapping->permissions[1] == 'w')
            want(core, mapping->end, 16 * PAGE);
    }
    if (program &&
        program == mappings_find(process->mappings, process_thread(process, 0)->registers.pc))
        plan_for_go(core);
    uint64_t tls = process_thread(process, 0)->tls;
    want_below(core, tls, THREAD_LOCAL_REACH);
    want(core, tls, THREAD_LOCAL_REACH);
}

void core_plan(Core *core, const Process *process)
{
    const Thread *crashed = process_thread(process, 0);
    unsigned sp = process->arch->sp;
    want(core, crashed->registers.values[sp] - RED_ZONE, WHOLE_STACK);
    want_below(core, crashed->registers.values[sp], SIGNAL_FRAME_LIMIT);
    want(core, crashed->registers.pc - 64, 128);
    /* The thread's own stack, in case it died on an alternate one. */
    if (crashed->tid != process->pid)
        want_below(core, crashed->tls, WHOLE_STACK);
    want_below(core, process_auxv(process, AT_EXECFN), MIB);
    want(core, process_auxv(process, AT_SYSINFO_EHDR), 16 * PAGE);
    if (process->signal.number == SIGABRT)
        plan_for_abort(core, process);

    uint64_t share = MIN(THREADS_BUDGET / process->threads->len, 256 * KIB);
    for (size_t i = 1; i < process->threads->len; i++)
        want(core, process_thread(process, i)->registers.values[sp] - RED_ZONE, share);

    for (size_t i = 0; i < process->mappings->len; i++) {
        const Mapping *mapping = &g_array_index(process->mappings, Mapping, i);
        if (mapping_is_file(mapping) && mapping->offset == 0)
            want(core, mapping->start, PAGE);
    }
}
