#include "report/unwind/process/process.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "report/unwind/gaps.h"
#include "report/unwind/process/bytes.h"
#include "report/unwind/process/core.h"
#include "report/unwind/process/link-map.h"

#define GLANCE_HORIZON ((uint64_t)16 << 20)
#define NEAR ((uint64_t)4 << 20)
#define PROC_FILE_LIMIT ((size_t)64 << 20)

Signal signal_parse(const uint8_t info[SIGINFO_SIZE])
{
    Signal signal = {
        .number = (int)load32(info),
        .has_code = true,
        .code = (int)load32(info + 8),
        .address = load64(info + 16),
        .sender_pid = (int32_t)load32(info + 16),
        .sender_uid = load32(info + 20),
        .syscall = (int32_t)load32(info + 24),
    };
    signal.has_address = signal_is_fault(&signal);
    return signal;
}

bool signal_can_be_fault(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
           number == SIGTRAP;
}

bool signal_is_fault(const Signal *signal)
{
    return signal_can_be_fault(signal->number) && signal->has_code && signal->code > 0;
}

bool signal_was_sent(const Signal *signal)
{
    return signal->has_code &&
           (signal->code == SI_USER || signal->code == SI_TKILL || signal->code == SI_QUEUE);
}

/* NULL unless @key holds at least @size bytes. */
static uint8_t *decode_bytes(const json_t *object, const char *key, size_t size)
{
    const char *text = json_get_text(object, key);
    size_t decoded = 0;
    g_autofree uint8_t *bytes = text ? g_base64_decode(text, &decoded) : NULL;
    return decoded >= size ? g_steal_pointer(&bytes) : NULL;
}

static Signal decode_signal(const json_t *object, const char *key)
{
    g_autofree uint8_t *info = decode_bytes(object, key, SIGINFO_SIZE);
    return info ? signal_parse(info) : (Signal){0};
}

static char *read_proc(int32_t tid, const char *name, size_t *size)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", tid, name);
    return file_read(path, PROC_FILE_LIMIT, size, NULL);
}

static void open_live(Process *process, const json_t *stopped, int fd)
{
    const Arch *arch = process->arch;
    process->live_fd = fd;
    process->signal = decode_signal(stopped, "signal");
    process->handled_fault = decode_signal(stopped, "handled_fault");
    json_each (item, json_object_get(stopped, "threads")) {
        g_autofree uint8_t *bytes = decode_bytes(item, "registers", 8 * arch->thread.words);
        Thread thread = {.tid = (int32_t)json_get_int(item, "tid")};
        if (bytes) {
            thread.registers = arch_registers(arch, &arch->thread, bytes);
            thread.tls = arch_thread_pointer(arch, bytes);
        }
        g_array_append_val(process->threads, thread);
    }
    if (process->threads->len == 0)
        return;

    Thread *crashed = process_thread(process, 0);
    size_t size = 0;
    char *auxv = read_proc(crashed->tid, "auxv", &size);
    process->auxv = g_bytes_new_take(auxv, size);

    g_autofree char *status = read_proc(crashed->tid, "status", NULL);
    const char *mask = status ? strstr(status, "\nSigBlk:") : NULL;
    if (mask)
        crashed->blocked = g_ascii_strtoull(mask + strlen("\nSigBlk:"), NULL, 16);

    /* The last of these is its PID as it knows it. */
    const char *pids = status ? strstr(status, "\nNStgid:") : NULL;
    for (char *at = pids ? strchr(pids, '\t') : NULL; at && *at == '\t';)
        process->pid = (int32_t)strtol(at + 1, &at, 10);

    g_autofree char *name = read_proc(crashed->tid, "comm", NULL);
    (void)g_strlcpy(process->comm, name ? g_strchomp(name) : "", sizeof process->comm);

    g_autofree char *maps = read_proc(crashed->tid, "maps", NULL);
    g_array_unref(process->mappings);
    process->mappings = mappings_parse(maps);
}

static bool open_core(Process *process, const json_t *request, int fd, GError **error)
{
    bool glance = json_get_bool(request, "glance");
    ReaderLimits limits = {
        .horizon = glance ? GLANCE_HORIZON : UINT64_MAX,
        .deadline = g_get_monotonic_time() + (int64_t)READING_SECONDS * G_USEC_PER_SEC,
        .rewinds = 2,
    };
    process->core = core_open(fd, limits, glance, process, error);
    if (!process->core) {
        g_array_set_size(process->threads, 0);
        g_array_set_size(process->mappings, 0);
    }
    return process->core;
}

/* The journal's copy has what a core lacks: inodes, and names such as [heap]. But systemd 252
 * records only its first 4 KB, and journalctl may cut it in the middle of a line. */
static void prefer_recorded_maps(Process *process, const char *text)
{
    g_autoptr(GArray) recorded = mappings_parse(text);
    if (recorded->len > 0 && g_str_has_suffix(text, "..."))
        g_array_set_size(recorded, recorded->len - 1);
    if (recorded->len == 0 || process->live_fd >= 0)
        return;

    uint64_t end = g_array_index(recorded, Mapping, recorded->len - 1).end;
    for (size_t i = 0; i < process->mappings->len; i++) {
        Mapping *mapping = &g_array_index(process->mappings, Mapping, i);
        if (mapping->start >= end) {
            g_array_append_val(recorded, *mapping);
            mapping->path = NULL;
        }
    }
    g_array_unref(process->mappings);
    process->mappings = g_steal_pointer(&recorded);
}

static void add_recorded_threads(Process *process, const json_t *request)
{
    json_each (item, json_object_get(json_object_get(request, "recorded"), "threads")) {
        Thread thread = {.tid = (int32_t)json_get_int(item, "tid")};
        g_array_append_val(process->threads, thread);
    }
    if (process->threads->len == 0) {
        Thread thread = {.tid = (int32_t)json_get_int(request, "tid")};
        g_array_append_val(process->threads, thread);
    }
}

/* systemd may round the time of the crash down to the second. */
static int64_t find_end(const json_t *request, int fd)
{
    int64_t logged = json_get_int(request, "logged");
    struct stat core;
    if (logged)
        return MIN(logged, json_get_int(request, "time") + G_USEC_PER_SEC);
    if (json_object_get(request, "process") || fstat(fd, &core) < 0)
        return g_get_real_time();
    return core.st_mtim.tv_sec * G_USEC_PER_SEC + core.st_mtim.tv_nsec / 1000;
}

Process *process_open(const json_t *request, int fd, json_t *gaps, GError **error)
{
    g_autoptr(Process) process = g_new0(Process, 1);
    process->arch = arch_native();
    process->pid = (int32_t)json_get_int(request, "pid");
    process->signal.number = (int)json_get_int(request, "signal");
    process->threads = g_array_new(false, true, sizeof(Thread));
    process->mappings = mappings_new();
    process->live_fd = -1;
    process->ended = find_end(request, fd);

    const json_t *stopped = json_object_get(request, "process");
    const char *open_error = json_get_text(request, "open_error");
    g_autoptr(GError) core_error = NULL;
    if (stopped)
        open_live(process, stopped, fd);
    else if (fd >= 0 && !open_core(process, request, fd, &core_error) &&
             json_get_bool(request, "describe")) {
        g_propagate_prefixed_error(error, g_steal_pointer(&core_error), "%s ",
                                   json_get_text(request, "core_path") ?: "the file");
        return NULL;
    }

    if (core_error)
        gaps_add(gaps, "core", RERUN_REMEDY, "the stored file %s", core_error->message);
    else if (open_error && json_get_bool(request, "open_denied"))
        gaps_add(gaps, "core", "run this report as root",
                 "you may not read it, as is the rule for a program with raised privileges");
    else if (open_error)
        gaps_add(gaps, "core", RERUN_REMEDY, "it is gone; systemd removes old and large cores");

    if (process->threads->len == 0)
        add_recorded_threads(process, request);
    prefer_recorded_maps(process, json_get_text(request, "maps"));
    link_map_name_mappings(process);
    return g_steal_pointer(&process);
}

void process_free(Process *process)
{
    g_clear_pointer(&process->core, core_free);
    g_clear_pointer(&process->auxv, g_bytes_unref);
    g_array_unref(process->threads);
    g_array_unref(process->mappings);
    g_free(process);
}

bool process_read(Process *process, uint64_t address, void *buffer, size_t size)
{
    if (process->core)
        return core_read(process->core, address, buffer, size);
    return pread(process->live_fd, buffer, size, (off_t)address) == (ssize_t)size;
}

bool process_read_word(Process *process, uint64_t address, uint64_t *word)
{
    return process_read(process, address, word, sizeof *word);
}

bool process_peek(Process *process, uint64_t address, void *buffer, size_t size)
{
    if (!process->core)
        return process_read(process, address, buffer, size);
    ReaderLimits *limits = reader_limits(process->core->reader);
    unsigned rewinds = limits->rewinds;
    limits->rewinds = 0;
    bool found = process_read(process, address, buffer, size);
    limits->rewinds = rewinds;
    return found;
}

bool process_is_near(const Process *process, uint64_t address)
{
    return !process->core || core_distance(process->core, address) < NEAR;
}

/* In a container the core and the signal agree on a PID that the journal does not know. */
bool process_signalled_itself(const Process *process)
{
    return signal_was_sent(&process->signal) && process->signal.sender_pid == process->pid;
}

uint64_t process_auxv(const Process *process, uint64_t type)
{
    size_t size = 0;
    const uint8_t *pairs = process->auxv ? g_bytes_get_data(process->auxv, &size) : NULL;
    for (size_t at = 0; at + 16 <= size; at += 16)
        if (load64(pairs + at) == type)
            return load64(pairs + at + 8);
    return 0;
}
