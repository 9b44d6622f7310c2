/* The log round a crash. It is searched by the boot's own clock, which nobody can set back. */

#include "base/format.h"
#include "report/journal/entry.h"

#define SECONDS(count) ((int64_t)(count)*G_USEC_PER_SEC)

/* journald may store a process's last lines, and its manager's verdict, after the crash itself. */
#define AFTERMATH SECONDS(2)
#define MANAGER_REACH SECONDS(10)
#define KERNEL_REACH SECONDS(30)
#define NAME_REACH SECONDS(300)
/* PIDs do not come round this fast, so another executable this close is a wrapper before exec. */
#define EXEC_REACH SECONDS(10)

#define MOST_ENTRIES 20000
#define MOST_MANAGER_LINES 8
#define MOST_KERNEL_LINES 10
#define DEFAULT_PRIORITY 6

/* One search backwards from just after a crash. Times count from the boot. */
typedef struct {
    Journal *journal;
    const Crash *crash;
    sd_id128_t boot;
    int64_t moment; /* of the crash */
    int64_t logged; /* of its entry */
    int64_t now;    /* of the current entry */
    size_t steps;
} Search;

static int64_t uptime_of_entry(Journal *journal)
{
    uint64_t usec = 0;
    sd_id128_t boot;
    (void)sd_journal_get_monotonic_usec(journal->entries, &usec, &boot);
    return (int64_t)MIN(usec, (uint64_t)G_MAXINT64 / 4);
}

static bool search_init(Search *search, Journal *journal, const Crash *crash)
{
    *search = (Search){.journal = journal, .crash = crash};
    if (!crash->cursor || !crash->boot_id ||
        sd_id128_from_string(crash->boot_id, &search->boot) < 0)
        return false;
    sd_journal_flush_matches(journal->entries);
    if (sd_journal_seek_cursor(journal->entries, crash->cursor) < 0 ||
        sd_journal_next(journal->entries) <= 0 ||
        sd_journal_test_cursor(journal->entries, crash->cursor) <= 0)
        return false;

    /* Where the kernel gave whole seconds, the crash came before both the next and the entry. */
    int64_t time = crash->time + (crash->time % G_USEC_PER_SEC == 0 ? G_USEC_PER_SEC : 0);
    search->logged = uptime_of_entry(journal);
    search->moment = search->logged - MAX(crash->logged - time, 0);
    return true;
}

/* Drops the matches and goes back to the start; the caller then adds its own. */
static void search_restart(Search *search)
{
    sd_journal_flush_matches(search->journal->entries);
    reader_match(search->journal, "_BOOT_ID=%s", search->crash->boot_id);
    search->steps = 0;
}

static bool search_step(Search *search, int64_t earliest)
{
    sd_journal *entries = search->journal->entries;
    if (search->steps++ == 0)
        (void)sd_journal_seek_monotonic_usec(entries, search->boot, search->logged + AFTERMATH);
    if (search->steps > MOST_ENTRIES || sd_journal_previous(entries) <= 0)
        return false;
    search->now = uptime_of_entry(search->journal);
    return search->now >= earliest;
}

/* Adds the current entry to @lines, which run newest first. False once they are full. */
static bool add_line(const Search *search, json_t *lines, const char *source, const char *message,
                     size_t most)
{
    json_t *last = json_array_get(lines, json_array_size(lines) - 1);
    if (last && g_strcmp0(json_get_text(last, "message"), message) == 0) {
        json_set_int(last, "repeats", json_get_int(last, "repeats") + 1);
        return true;
    }
    if (json_array_size(lines) >= most)
        return false;

    int64_t priority = reader_number(search->journal, "PRIORITY");
    int64_t offset = (search->now - search->moment) / 1000;
    g_autofree char *time = format_time(reader_time(search->journal));
    json_t *line = json_object();
    json_set_text(line, "time", time);
    json_set_int(line, "offset_ms", g_str_equal(source, "program") ? MIN(offset, 0) : offset);
    json_set_int(line, "priority", priority >= 0 && priority <= 7 ? priority : DEFAULT_PRIORITY);
    json_set_text(line, "source", source);
    json_set_text(line, "message", message);
    json_set_int(line, "repeats", 1);
    json_array_append_new(lines, line);
    return true;
}

/* When this PID last crashed before, which ended an earlier process; else 0. */
static int64_t find_earlier_death(Search *search)
{
    search->steps = 0;
    entry_match_all(search->journal);
    entry_match_believable(search->journal, search->crash->uid);
    reader_match(search->journal, "_BOOT_ID=%s", search->crash->boot_id);
    reader_match(search->journal, "COREDUMP_PID=%d", search->crash->pid);
    while (search_step(search, 0))
        if (search->now < search->logged)
            return search->now;
    return 0;
}

static bool field_is(Journal *journal, const char *field, const char *expected)
{
    g_autofree char *value = expected ? reader_text(journal, field) : NULL;
    return value && g_str_equal(value, expected);
}

/* journald looks a process up when it gets round to it, and remembers the answer for a while. So
 * a line may have no executable, or that of the launcher whose place the program took. */
static bool is_from_program(const Search *search)
{
    g_autofree char *executable = reader_text(search->journal, "_EXE");
    return !executable || g_strcmp0(executable, search->crash->executable) == 0 ||
           field_is(search->journal, "_COMM", search->crash->comm) ||
           field_is(search->journal, "SYSLOG_IDENTIFIER", search->crash->comm);
}

static json_t *program_lines(Search *search, size_t most)
{
    int64_t earliest = find_earlier_death(search);
    int64_t alive = search->moment;
    search_restart(search);
    reader_match(search->journal, "_PID=%d", search->crash->pid);
    reader_match(search->journal, "_UID=%u", search->crash->uid);

    json_t *lines = json_array();
    while (search_step(search, earliest)) {
        if (search->now < alive - EXEC_REACH && !is_from_program(search))
            break;
        alive = MIN(alive, search->now);
        g_autofree char *message = reader_text(search->journal, "MESSAGE");
        if (message && !add_line(search, lines, "program", message, most))
            break;
    }
    return lines;
}

static json_t *manager_lines(Search *search, size_t most)
{
    const Crash *crash = search->crash;
    json_t *lines = json_array();
    /* A scope holds a whole terminal or session, so its story is not this process's. */
    if (!crash->unit || !g_str_has_suffix(crash->unit, ".service"))
        return lines;

    search_restart(search);
    if (crash->cgroup && strstr(crash->cgroup, "/user@")) {
        reader_match(search->journal, "USER_UNIT=%s", crash->unit);
        reader_match(search->journal, "_UID=%u", crash->uid);
        reader_match(search->journal, "_COMM=systemd");
    } else {
        reader_match(search->journal, "UNIT=%s", crash->unit);
        reader_match(search->journal, "_PID=1");
    }
    while (search_step(search, search->moment - MANAGER_REACH)) {
        g_autofree char *message = reader_text(search->journal, "MESSAGE");
        if (message && !add_line(search, lines, "systemd", message, most))
            break;
    }
    return lines;
}

/* Makes one list, oldest first, of the newest @most lines of two that run newest first. */
static json_t *merge(const json_t *first, const json_t *second, size_t most)
{
    json_t *lines = json_array();
    size_t i = 0;
    size_t j = 0;
    while (i + j < most && i + j < json_array_size(first) + json_array_size(second)) {
        json_t *a = json_array_get(first, i);
        json_t *b = json_array_get(second, j);
        bool takes_first = !b || (a && json_get_int(a, "offset_ms") > json_get_int(b, "offset_ms"));
        json_array_insert(lines, 0, takes_first ? a : b);
        i += takes_first;
        j += !takes_first;
    }
    return lines;
}

json_t *journal_process_lines(Journal *journal, const Crash *crash, size_t most)
{
    Search search;
    if (!search_init(&search, journal, crash))
        return json_array();
    g_autoptr(json_t) program = program_lines(&search, most);
    g_autoptr(json_t) manager = manager_lines(&search, MIN(most / 2, MOST_MANAGER_LINES));
    return merge(program, manager, most);
}

static bool mentions_any(const char *message, const char *const *words)
{
    for (; *words; words++)
        if (strstr(message, *words))
            return true;
    return false;
}

static bool bears_on_crash(const Search *search, const char *message)
{
    static const char *const memory[] = {"Out of memory",           "out of memory",  "oom-kill",
                                         "page allocation failure", "Memory failure", NULL};
    static const char *const drivers[] = {"[drm",    "amdgpu",   "radeon", "i915", "xe 0000",
                                          "nouveau", "panfrost", "NVRM",   NULL};
    static const char *const troubles[] = {"ERROR", "error",   "fault",     "HANG", "hang", "reset",
                                           "Reset", "timeout", "timed out", "Xid",  "fail", NULL};
    static const char *const denials[] = {"avc: ", "apparmor=\"DENIED\"", "SECCOMP", "type=1326",
                                          NULL};
    if (mentions_any(message, denials)) {
        g_autofree char *pid = g_strdup_printf(" pid=%d ", search->crash->pid);
        return strstr(message, pid) != NULL;
    }
    return mentions_any(message, memory) ||
           (mentions_any(message, drivers) && mentions_any(message, troubles));
}

json_t *journal_kernel_lines(Journal *journal, const Crash *crash)
{
    Search search;
    if (!search_init(&search, journal, crash))
        return json_array();
    search_restart(&search);
    reader_match(journal, "_TRANSPORT=kernel");
    reader_match(journal, "_TRANSPORT=audit");

    g_autoptr(json_t) lines = json_array();
    while (search_step(&search, search.moment - KERNEL_REACH)) {
        g_autofree char *message = reader_text(journal, "MESSAGE");
        if (message && bears_on_crash(&search, message) &&
            !add_line(&search, lines, "kernel", message, MOST_KERNEL_LINES))
            break;
    }
    return merge(lines, NULL, MOST_KERNEL_LINES);
}

char *journal_process_name(Journal *journal, const Crash *crash, pid_t pid)
{
    Search search;
    if (pid <= 0 || !search_init(&search, journal, crash))
        return NULL;
    search_restart(&search);
    reader_match(journal, "_PID=%d", pid);

    char *name = NULL;
    while (!name && search_step(&search, search.moment - NAME_REACH))
        name = reader_text(journal, "_COMM");
    return name;
}
