#include "report/unwind/process/core-notes.h"

#include "report/unwind/process/bytes.h"

#define NOTE_LIMIT ((size_t)16 << 20)
#define THREAD_LIMIT 32768

/* Offsets in elf_prstatus and elf_prpsinfo, which are the same on both architectures. */
enum {
    STATUS_SIGNAL = 12,
    STATUS_BLOCKED = 24,
    STATUS_TID = 32,
    STATUS_REGISTERS = 112,
    INFO_UID = 16,
    INFO_PID = 24,
    INFO_COMM = 40,
    INFO_COMMAND = 56,
    INFO_SIZE = 136,
};

static void take_thread(Process *process, const uint8_t *note, size_t size)
{
    const Arch *arch = process->arch;
    if (size < STATUS_REGISTERS + 8 * arch->thread.words || process->threads->len == THREAD_LIMIT)
        return;
    Thread thread = {
        .tid = (int32_t)load32(note + STATUS_TID),
        .registers = arch_registers(arch, &arch->thread, note + STATUS_REGISTERS),
        .blocked = load64(note + STATUS_BLOCKED),
        .tls = arch_thread_pointer(arch, note + STATUS_REGISTERS),
    };
    if (process->threads->len == 0 && note[STATUS_SIGNAL] != 0)
        process->signal.number = note[STATUS_SIGNAL];
    g_array_append_val(process->threads, thread);
}

static void take_tls(Process *process, const uint8_t *note, size_t size)
{
    if (size >= 8 && process->threads->len > 0)
        process_thread(process, process->threads->len - 1)->tls = load64(note);
}

static void take_signal(Process *process, const uint8_t *note, size_t size)
{
    /* gcore writes one for each thread. */
    if (size >= SIGINFO_SIZE && process->threads->len <= 1 && load32(note) != 0)
        process->signal = signal_parse(note);
}

static void take_identity(Process *process, const uint8_t *note, size_t size)
{
    if (size < INFO_SIZE)
        return;
    process->uid = load32(note + INFO_UID);
    process->pid = (int32_t)load32(note + INFO_PID);
    memcpy(process->comm, note + INFO_COMM, sizeof process->comm - 1);
    memcpy(process->command, note + INFO_COMMAND, sizeof process->command - 1);
}

static void take_auxv(Process *process, const uint8_t *note, size_t size)
{
    if (!process->auxv)
        process->auxv = g_bytes_new(note, size);
}

/* A count and a page size, that many {start, end, offset in pages}, then as many paths. */
static void take_files(Process *process, const uint8_t *note, size_t size)
{
    if (size < 16 || load64(note) > (size - 16) / 24)
        return;
    uint64_t count = load64(note);
    const char *path = (const char *)note + 16 + 24 * count;
    const char *end = (const char *)note + size;

    /* gcore has no segment for code that it does not store. */
    g_autoptr(GArray) absent = g_array_new(false, false, sizeof(Mapping));
    for (uint64_t i = 0; i < count && path < end; i++) {
        const uint8_t *entry = note + 16 + 24 * i;
        Mapping fresh = {.start = load64(entry), .end = load64(entry + 8)};
        Mapping *mapping = mappings_find(process->mappings, fresh.start) ?: &fresh;
        size_t length = strnlen(path, end - path);
        if (fresh.start < fresh.end) {
            mapping->offset = load64(entry + 16) * load64(note + 8);
            mapping_set_path(mapping, path, length);
        }
        if (fresh.path)
            g_array_append_val(absent, fresh);
        path += MIN(length + 1, (size_t)(end - path));
    }
    g_array_append_vals(process->mappings, absent->data, absent->len);
    mappings_sort(process->mappings);
}

static const struct {
    uint32_t type;
    bool once;
    void (*take)(Process *process, const uint8_t *note, size_t size);
} takers[] = {
    {NT_PRSTATUS, false, take_thread},  {NT_ARM_TLS, false, take_tls},
    {NT_SIGINFO, false, take_signal},   {NT_AUXV, true, take_auxv},
    {NT_PRPSINFO, true, take_identity}, {NT_FILE, true, take_files},
};

static uint64_t padded(uint64_t size)
{
    return (size + 3) / 4 * 4;
}

void core_notes_read(Reader *reader, uint64_t offset, uint64_t size, bool one_thread,
                     Process *process)
{
    bool taken[G_N_ELEMENTS(takers)] = {false};
    Elf64_Nhdr header;
    for (uint64_t end = offset + size; offset + sizeof header <= end;) {
        /* A note without a name is a hole that a vacuum has punched. */
        if (!reader_read(reader, offset, &header, sizeof header) || header.n_namesz == 0)
            return;
        uint64_t contents = offset + sizeof header + padded(header.n_namesz);
        offset = contents + padded(header.n_descsz);
        if (one_thread && header.n_type == NT_PRSTATUS && process->threads->len > 0 &&
            process->auxv)
            return;

        for (size_t i = 0; i < G_N_ELEMENTS(takers); i++) {
            if (takers[i].type != header.n_type || header.n_descsz > NOTE_LIMIT ||
                (takers[i].once && taken[i]))
                continue;
            g_autofree uint8_t *note = g_malloc(header.n_descsz);
            if (!reader_read(reader, contents, note, header.n_descsz))
                return;
            takers[i].take(process, note, header.n_descsz);
            taken[i] = true;
        }
    }
}
