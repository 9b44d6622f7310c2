#include "report/catch/process.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "report/unwind/plumbing.h"

#define FILE_MOST ((size_t)64 << 20)
#define SYMBOLS_REACH ((size_t)4 << 20) /* dynamic symbols come first in a program */
#define PF_DUMPCORE 0x200
#define FLAGS_FIELD 6 /* of stat, counted from the state */

static char *path_of(pid_t tid, const char *name)
{
    return g_strdup_printf("/proc/%d/%s", tid, name);
}

char *process_read(pid_t tid, const char *name, size_t *size)
{
    g_autofree char *path = path_of(tid, name);
    return file_read(path, FILE_MOST, size, NULL);
}

static char *read_line(pid_t tid, const char *name)
{
    char *line = process_read(tid, name, NULL);
    return line ? g_strchomp(line) : NULL;
}

static char *read_link(pid_t tid, const char *name)
{
    g_autofree char *path = path_of(tid, name);
    char *target = g_file_read_link(path, NULL);
    if (target && g_str_has_suffix(target, " (deleted)"))
        *strrchr(target, ' ') = '\0';
    return target;
}

static char **read_strings(pid_t tid, const char *name)
{
    size_t size = 0;
    g_autofree char *block = process_read(tid, name, &size);
    g_autoptr(GStrvBuilder) strings = g_strv_builder_new();
    for (size_t at = 0; block && at < size; at += strlen(block + at) + 1)
        g_strv_builder_add(strings, block + at);
    return g_strv_builder_end(strings);
}

GArray *process_threads(pid_t tid)
{
    GArray *threads = g_array_new(false, false, sizeof(pid_t));
    g_autofree char *path = path_of(tid, "task");
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    for (const char *name = NULL; folder && (name = g_dir_read_name(folder));) {
        pid_t thread = (pid_t)strtol(name, NULL, 10);
        g_array_append_val(threads, thread);
    }
    return threads;
}

/* The fields after the name, which may itself hold spaces and brackets. */
static char **read_stat(pid_t tid)
{
    g_autofree char *name = g_strdup_printf("task/%d/stat", tid);
    g_autofree char *stat = process_read(tid, name, NULL);
    const char *close = stat ? strrchr(stat, ')') : NULL;
    return close && close[1] ? g_strsplit(close + 2, " ", -1) : NULL;
}

bool process_thread_dumps(pid_t tid)
{
    g_auto(GStrv) fields = read_stat(tid);
    return fields && g_strv_length(fields) > FLAGS_FIELD &&
           (strtoul(fields[FLAGS_FIELD], NULL, 10) & PF_DUMPCORE);
}

bool process_thread_ended(pid_t tid)
{
    g_auto(GStrv) fields = read_stat(tid);
    return !fields || !fields[0] || strpbrk(fields[0], "ZX");
}

static bool program_holds(pid_t tid, const char *mark, const char *other_mark)
{
    g_autofree char *path = path_of(tid, "exe");
    g_auto(Fd) fd = file_open(path, NULL);
    g_autoptr(GMappedFile) program = fd >= 0 ? g_mapped_file_new_from_fd(fd, false, NULL) : NULL;
    if (!program)
        return false;
    const char *bytes = g_mapped_file_get_contents(program);
    size_t size = MIN(g_mapped_file_get_length(program), SYMBOLS_REACH);
    return memmem(bytes, size, mark, strlen(mark)) ||
           memmem(bytes, size, other_mark, strlen(other_mark));
}

bool process_checks_leaks(pid_t tid)
{
    return program_holds(tid, "__asan_init", "__lsan_init");
}

bool process_may_panic(pid_t tid)
{
    /* Without this, a Go program that panics only exits. */
    g_auto(GStrv) environment = read_strings(tid, "environ");
    /* Rust's library imports the first, which lies near the start of even a large file. */
    return g_strcmp0(g_environ_getenv(environment, "GOTRACEBACK"), "crash") == 0 ||
           program_holds(tid, "_Unwind_Backtrace", RUST_MARK);
}

pid_t process_origin(pid_t tid)
{
    const Crash known = {.status = process_read(tid, "status", NULL)};
    pid_t leader = (pid_t)crash_status_number(&known, "Tgid");
    pid_t parent = (pid_t)crash_status_number(&known, "PPid");
    g_free(known.status);
    return leader == tid ? parent : leader;
}

char *process_denied_privileges(pid_t tid)
{
    g_autofree char *path = path_of(tid, "exe");
    struct stat status;
    bool denied = geteuid() != 0 && stat(path, &status) == 0 && (status.st_mode & S_ISUID) &&
                  status.st_uid != geteuid();
    return denied ? read_link(tid, "exe") : NULL;
}

Crash *process_describe(pid_t tid, int signal)
{
    Crash *crash = crash_new();
    crash->status = process_read(tid, "status", NULL);
    crash->pid = (pid_t)crash_status_number(crash, "Tgid");
    crash->uid = (uid_t)crash_status_number(crash, "Uid");
    crash->signal = signal;
    crash->time = g_get_real_time();
    crash->comm = read_line(crash->pid, "comm");
    crash->executable = read_link(tid, "exe");
    crash->arguments = read_strings(tid, "cmdline");
    crash->environment = read_strings(tid, "environ");
    crash->directory = read_link(tid, "cwd");
    crash->maps = process_read(tid, "maps", NULL);
    crash->limits = process_read(tid, "limits", NULL);
    crash->mountinfo = process_read(tid, "mountinfo", NULL);
    crash->tid = tid;
    crash->thread_name = read_line(tid, "comm");
    return crash;
}
