#include "report/unwind/process/core.h"

#include <sys/stat.h>

#include "base/error.h"
#include "report/unwind/process/core-notes.h"
#include "report/unwind/process/core-plan.h"

#define SEGMENT_LIMIT 262144 /* four times the kernel's usual limit on mappings */

static bool read_header(Core *core, Elf64_Ehdr *header, Process *process, GError **error)
{
    if (!reader_read(core->reader, 0, header, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return fail(error, PULSAR_ERROR_INVALID,
                    "is not a core dump, either plain or packed with zstd, lz4 or xz");
    if (header->e_type != ET_CORE && header->e_type != GUINT16_SWAP_LE_BE(ET_CORE))
        return fail(error, PULSAR_ERROR_INVALID, "is a program or library, not a core dump");

    const Arch *arch = arch_find(header->e_machine);
    if (!arch || header->e_ident[EI_CLASS] != ELFCLASS64)
        return fail(error, PULSAR_ERROR_INVALID,
                    "is the core of a process that is neither x86-64 nor aarch64");
    process->arch = arch;
    return true;
}

static int compare_addresses(const void *left, const void *right)
{
    const Segment *a = left;
    const Segment *b = right;
    return (a->address > b->address) - (a->address < b->address);
}

/* With PN_XNUM the real count is at the far end of the file. It is not needed: the table stops
 * where the first contents begin. */
static void read_segments(Core *core, const Elf64_Ehdr *header, Elf64_Phdr *notes)
{
    size_t count = header->e_phnum == PN_XNUM ? SEGMENT_LIMIT : header->e_phnum;
    uint64_t contents = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        Elf64_Phdr entry;
        uint64_t offset = header->e_phoff + i * sizeof entry;
        if (offset + sizeof entry > contents ||
            !reader_read(core->reader, offset, &entry, sizeof entry))
            break;
        if (entry.p_filesz > 0 && entry.p_offset > offset)
            contents = MIN(contents, entry.p_offset);
        if (entry.p_offset > INT64_MAX || entry.p_filesz > INT64_MAX)
            continue;

        if (entry.p_type == PT_NOTE && notes->p_type != PT_NOTE)
            *notes = entry;
        if (entry.p_type == PT_LOAD && entry.p_vaddr + entry.p_memsz > entry.p_vaddr) {
            Segment segment = {entry.p_vaddr, entry.p_memsz, entry.p_offset,
                               MIN(entry.p_filesz, entry.p_memsz), entry.p_flags};
            g_array_append_val(core->segments, segment);
        }
    }
    g_array_sort(core->segments, compare_addresses);
}

static void add_mappings(const Core *core, GArray *mappings)
{
    for (size_t i = 0; i < core->segments->len; i++) {
        const Segment *segment = &g_array_index(core->segments, Segment, i);
        Mapping mapping = {
            .start = segment->address,
            .end = segment->address + segment->size,
            .permissions = {segment->flags & PF_R ? 'r' : '-', segment->flags & PF_W ? 'w' : '-',
                            segment->flags & PF_X ? 'x' : '-', 'p'},
        };
        g_array_append_val(mappings, mapping);
    }
}

static void name_mapping(Process *process, uint64_t auxv_type, const char *name)
{
    uint64_t address = process_auxv(process, auxv_type);
    Mapping *mapping = address ? mappings_find(process->mappings, address) : NULL;
    if (mapping && !mapping->path)
        mapping->path = g_strdup(name);
}

static bool is_cut(const Core *core, int fd)
{
    struct stat status;
    if (reader_distance(core->reader, UINT64_MAX) > 0 || fstat(fd, &status) < 0)
        return false;
    for (size_t i = 0; i < core->segments->len; i++) {
        const Segment *segment = &g_array_index(core->segments, Segment, i);
        if (segment->stored > 0 && segment->offset + segment->stored > (uint64_t)status.st_size)
            return true;
    }
    return false;
}

Core *core_open(int fd, ReaderLimits limits, bool one_thread, Process *process, GError **error)
{
    g_autoptr(Core) core = g_new0(Core, 1);
    core->reader = reader_new(fd, limits);
    core->segments = g_array_new(false, false, sizeof(Segment));

    Elf64_Ehdr header;
    if (!read_header(core, &header, process, error))
        return NULL;
    Elf64_Phdr notes = {0};
    read_segments(core, &header, &notes);
    add_mappings(core, process->mappings);
    core->cut = is_cut(core, fd);

    /* gcore puts the notes last, so the memory goes by before anything is known of it. */
    core_plan_blindly(core);
    core_notes_read(core->reader, notes.p_offset, notes.p_filesz, one_thread, process);
    if (process->threads->len == 0) {
        fail(error, PULSAR_ERROR_INVALID, "is a core dump that is %s",
             reader_state(core->reader) == READER_CUT ? "cut short before its first thread"
                                                      : "damaged: it has no threads");
        return NULL;
    }
    name_mapping(process, AT_RANDOM, "[stack]");
    name_mapping(process, AT_SYSINFO_EHDR, "[vdso]");
    core_plan(core, process);
    return g_steal_pointer(&core);
}

void core_free(Core *core)
{
    reader_free(core->reader);
    g_array_unref(core->segments);
    g_free(core);
}

size_t core_search(const Core *core, uint64_t address)
{
    size_t low = 0;
    for (size_t high = core->segments->len; low < high;) {
        size_t middle = (low + high) / 2;
        const Segment *segment = &g_array_index(core->segments, Segment, middle);
        if (segment->address + segment->size <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static const Segment *find_stored(const Core *core, uint64_t address)
{
    size_t index = core_search(core, address);
    if (index == core->segments->len)
        return NULL;
    const Segment *segment = &g_array_index(core->segments, Segment, index);
    return address - segment->address < segment->stored ? segment : NULL;
}

static bool read_stored(Core *core, uint64_t address, void *buffer, size_t size)
{
    for (size_t done = 0, step = 0; done < size; done += step) {
        const Segment *segment = find_stored(core, address + done);
        if (!segment)
            return false;
        uint64_t inside = address + done - segment->address;
        step = MIN(size - done, segment->stored - inside);
        if (!reader_read(core->reader, segment->offset + inside, (uint8_t *)buffer + done, step))
            return false;
    }
    return true;
}

/* A stack is walked upwards in small steps, so what follows is read along. */
bool core_read(Core *core, uint64_t address, void *buffer, size_t size)
{
    size_t rest = sizeof core->window.bytes - address % sizeof core->window.bytes;
    if (size > rest)
        return read_stored(core, address, buffer, size);
    if (address - core->window.address >= core->window.size) {
        core->window.address = address;
        core->window.size = read_stored(core, address, core->window.bytes, rest) ? rest : 0;
    }
    if (core->window.size == 0)
        return read_stored(core, address, buffer, size);
    memcpy(buffer, core->window.bytes + (address - core->window.address), size);
    return true;
}

void core_done_with(Core *core, uint64_t address, uint64_t size)
{
    const Segment *segment = find_stored(core, address);
    if (segment && segment == find_stored(core, address + size))
        reader_unwant(core->reader, segment->offset + (address - segment->address), size);
}

uint64_t core_distance(const Core *core, uint64_t address)
{
    /* An overflowed stack pointer lies just below its segment. */
    for (size_t i = core_search(core, address); i < core->segments->len; i++) {
        const Segment *segment = &g_array_index(core->segments, Segment, i);
        uint64_t inside = address > segment->address ? address - segment->address : 0;
        if (inside < segment->stored)
            return reader_distance(core->reader, segment->offset + inside);
    }
    return 0;
}
