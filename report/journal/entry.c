#include "report/journal/entry.h"

#include <limits.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "report/journal/unquote.h"

/* A first pass unpacks only this much of each field, since one of them may be a whole core. */
#define FIRST_PASS_BYTES ((size_t)64 * 1024)

typedef enum {
    FIELD_SENDER,
    FIELD_BOOT,
    FIELD_MACHINE,
    FIELD_PID,
    FIELD_UID,
    FIELD_SIGNAL,
    FIELD_TIME,
    FIELD_COMM,
    FIELD_EXE,
    FIELD_CMDLINE,
    FIELD_CWD,
    FIELD_UNIT,
    FIELD_USER_UNIT,
    FIELD_CGROUP,
    FIELD_HOSTNAME,
    FIELD_LOGGING_HOST,
    FIELD_ENVIRON,
    FIELD_MESSAGE,
    FIELD_MAPS,
    FIELD_STATUS,
    FIELD_LIMITS,
    FIELD_MOUNTINFO,
    FIELD_PACKAGES,
    FIELD_FILENAME,
    FIELD_TRUNCATED,
    FIELD_RLIMIT,
    FIELD_TID,
    FIELD_THREAD_NAME,
    FIELD_COUNT,
} Field;

static const char *const field_names[FIELD_COUNT] = {
    [FIELD_SENDER] = "_UID",
    [FIELD_BOOT] = "_BOOT_ID",
    [FIELD_MACHINE] = "_MACHINE_ID",
    [FIELD_PID] = "COREDUMP_PID",
    [FIELD_UID] = "COREDUMP_UID",
    [FIELD_SIGNAL] = "COREDUMP_SIGNAL",
    [FIELD_TIME] = "COREDUMP_TIMESTAMP",
    [FIELD_COMM] = "COREDUMP_COMM",
    [FIELD_EXE] = "COREDUMP_EXE",
    [FIELD_CMDLINE] = "COREDUMP_CMDLINE",
    [FIELD_CWD] = "COREDUMP_CWD",
    [FIELD_UNIT] = "COREDUMP_UNIT",
    [FIELD_USER_UNIT] = "COREDUMP_USER_UNIT",
    [FIELD_CGROUP] = "COREDUMP_CGROUP",
    [FIELD_HOSTNAME] = "COREDUMP_HOSTNAME",
    [FIELD_LOGGING_HOST] = "_HOSTNAME",
    [FIELD_ENVIRON] = "COREDUMP_ENVIRON",
    [FIELD_MESSAGE] = "MESSAGE",
    [FIELD_MAPS] = "COREDUMP_PROC_MAPS",
    [FIELD_STATUS] = "COREDUMP_PROC_STATUS",
    [FIELD_LIMITS] = "COREDUMP_PROC_LIMITS",
    [FIELD_MOUNTINFO] = "COREDUMP_PROC_MOUNTINFO",
    [FIELD_PACKAGES] = "COREDUMP_PACKAGE_JSON",
    [FIELD_FILENAME] = "COREDUMP_FILENAME",
    [FIELD_TRUNCATED] = "COREDUMP_TRUNCATED",
    [FIELD_RLIMIT] = "COREDUMP_RLIMIT",
    [FIELD_TID] = "COREDUMP_TID",
    [FIELD_THREAD_NAME] = "COREDUMP_THREAD_NAME",
};

/* Each depth reads the fields before this one. */
static const Field depth_ends[] = {
    [ENTRY_BRIEF] = FIELD_MESSAGE,
    [ENTRY_STACK] = FIELD_MAPS,
    [ENTRY_WHOLE] = FIELD_COUNT,
};

typedef struct {
    char *text[FIELD_COUNT];
} Fields;

static void fields_clear(Fields *fields)
{
    for (Field field = 0; field < FIELD_COUNT; field++)
        g_free(fields->text[field]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Fields, fields_clear)

/* One pass over the entry: each lookup by name would unpack its compressed fields anew. */
static void fields_read(Fields *fields, Journal *journal, Field end)
{
    bool cut[FIELD_COUNT] = {false};
    const void *data = NULL;
    size_t size = 0;

    (void)sd_journal_set_data_threshold(journal->entries, FIRST_PASS_BYTES);
    sd_journal_restart_data(journal->entries);
    while (sd_journal_enumerate_available_data(journal->entries, &data, &size) > 0) {
        const char *equals = memchr(data, '=', size);
        size_t length = equals ? (size_t)(equals - (const char *)data) : 0;
        for (Field field = 0; equals && field < end; field++) {
            const char *name = field_names[field];
            if (fields->text[field] || strncmp(name, data, length) != 0 || strlen(name) != length)
                continue;
            fields->text[field] = field_to_text(equals + 1, size - length - 1);
            cut[field] = size >= FIRST_PASS_BYTES;
            break;
        }
    }
    (void)sd_journal_set_data_threshold(journal->entries, 0);

    for (Field field = 0; field < end; field++) {
        if (cut[field]) {
            g_free(fields->text[field]);
            fields->text[field] = reader_text(journal, field_names[field]);
        }
    }
}

static char *fields_take(Fields *fields, Field field)
{
    char *text = g_steal_pointer(&fields->text[field]);
    if (text && !*text)
        g_clear_pointer(&text, g_free);
    return text;
}

static int64_t fields_number(const Fields *fields, Field field)
{
    return field_to_number(fields->text[field]);
}

/* The account that logs the crashes of system users; root where there is none. */
static uid_t handler_uid(void)
{
    struct passwd storage;
    struct passwd *account = NULL;
    char strings[1024];
    (void)getpwnam_r("systemd-coredump", &storage, strings, sizeof strings, &account);
    return account ? account->pw_uid : 0;
}

static bool may_speak_for(const Journal *journal, int64_t sender, int64_t uid)
{
    if (sender == uid || sender == 0)
        return true;
    if (sender < 0 || uid >= FIRST_REGULAR_UID)
        return false;
    /* Another machine's accounts are unknown here, but the handler's is a system one. */
    return journal->directory ? sender < FIRST_REGULAR_UID : sender == handler_uid();
}

void entry_match_believable(Journal *journal, uid_t uid)
{
    reader_match(journal, "COREDUMP_UID=%u", uid);
    reader_match(journal, "_UID=%u", uid);
    reader_match(journal, "_UID=0");
    if (uid < FIRST_REGULAR_UID)
        reader_match(journal, "_UID=%u", handler_uid());
}

void entry_match_all(Journal *journal)
{
    sd_journal_flush_matches(journal->entries);
    reader_match(journal, "MESSAGE_ID=" CRASH_MESSAGE_ID);
}

void entry_match_visible(Journal *journal)
{
    entry_match_all(journal);
    if (journal->uid != 0 && !journal->directory)
        reader_match(journal, "COREDUMP_UID=%u", journal->uid);
}

void entry_match_program(Journal *journal, const char *executable, const char *comm)
{
    (void)sd_journal_add_conjunction(journal->entries);
    reader_match(journal, "COREDUMP_EXE=%s", executable);
    if (comm) {
        (void)sd_journal_add_disjunction(journal->entries);
        reader_match(journal, "COREDUMP_COMM=%s", comm);
    }
    (void)sd_journal_add_conjunction(journal->entries);
}

/* Cores are named core.COMM.UID.BOOT.PID.TIME, with any dot in COMM escaped. */
static bool is_core_of_user(const char *name, uid_t uid)
{
    g_auto(GStrv) parts = g_strsplit(name, ".", 4);
    return g_strv_length(parts) == 4 && field_to_number(parts[2]) == uid;
}

static bool is_confined(const Journal *journal, const char *path, int64_t sender)
{
    if (!g_str_has_prefix(path, CORE_FOLDER "/"))
        return false;
    const char *name = path + sizeof CORE_FOLDER;
    if (!*name || *name == '.' || strchr(name, '/') || g_file_test(path, G_FILE_TEST_IS_SYMLINK))
        return false;
    /* Root can open every core, so a user's entry must not send it to somebody else's. */
    return sender == journal->uid || may_speak_for(journal, sender, 0) ||
           is_core_of_user(name, (uid_t)sender);
}

static void lack_core(Crash *crash, const char *why, const char *remedy)
{
    crash->no_core = why;
    crash->no_core_remedy = remedy;
}

static void locate_core(const Journal *journal, Crash *crash, Fields *fields)
{
    const char *path = fields->text[FIELD_FILENAME];
    int64_t limit = fields_number(fields, FIELD_RLIMIT);

    if (crash->foreign)
        lack_core(crash, "it stayed on the machine that crashed", "run 'pulsar report' there");
    else if (path && is_confined(journal, path, fields_number(fields, FIELD_SENDER)))
        crash->core_path = fields_take(fields, FIELD_FILENAME);
    else if (path)
        lack_core(crash, "the entry names a file that is not its own core in " CORE_FOLDER, NULL);
    else if (limit >= 0 && limit < sysconf(_SC_PAGESIZE))
        lack_core(crash, "the process's core size limit was 0",
                  "run it again after 'ulimit -c unlimited', or with LimitCORE=infinity in its "
                  "unit");
    else
        lack_core(crash, "systemd-coredump kept none",
                  "check free disk space, and Storage=, ProcessSizeMax= and ExternalSizeMax= in "
                  "/etc/systemd/coredump.conf");
    crash->core_truncated = fields_number(fields, FIELD_TRUNCATED) == 1;
}

static void take_texts(Crash *crash, Fields *fields)
{
    crash->boot_id = fields_take(fields, FIELD_BOOT);
    crash->machine_id = fields_take(fields, FIELD_MACHINE);
    crash->comm = fields_take(fields, FIELD_COMM);
    crash->executable = fields_take(fields, FIELD_EXE);
    crash->directory = fields_take(fields, FIELD_CWD);
    crash->cgroup = fields_take(fields, FIELD_CGROUP);
    crash->message = fields_take(fields, FIELD_MESSAGE);
    crash->maps = fields_take(fields, FIELD_MAPS);
    crash->status = fields_take(fields, FIELD_STATUS);
    crash->limits = fields_take(fields, FIELD_LIMITS);
    crash->mountinfo = fields_take(fields, FIELD_MOUNTINFO);
    crash->packages = fields_take(fields, FIELD_PACKAGES);
    crash->thread_name = fields_take(fields, FIELD_THREAD_NAME);
    crash->unit = fields_take(fields, fields->text[FIELD_USER_UNIT] ? FIELD_USER_UNIT : FIELD_UNIT);
    crash->hostname =
        fields_take(fields, fields->text[FIELD_HOSTNAME] ? FIELD_HOSTNAME : FIELD_LOGGING_HOST);
    if (fields->text[FIELD_CMDLINE])
        crash->arguments = unquote_command_line(fields->text[FIELD_CMDLINE]);
    if (fields->text[FIELD_ENVIRON])
        crash->environment = unquote_environment(fields->text[FIELD_ENVIRON]);
}

Crash *entry_read(Journal *journal, EntryDepth depth)
{
    g_auto(Fields) fields = {0};
    fields_read(&fields, journal, depth_ends[depth]);

    int64_t pid = fields_number(&fields, FIELD_PID);
    int64_t uid = fields_number(&fields, FIELD_UID);
    int64_t signal = fields_number(&fields, FIELD_SIGNAL);
    int64_t sender = fields_number(&fields, FIELD_SENDER);
    bool believed = may_speak_for(journal, sender, uid) && sender >= 0;
    bool whole = pid > 0 && pid <= INT_MAX && uid >= 0 && uid < UINT32_MAX && signal > 0 &&
                 signal < NSIG && fields.text[FIELD_BOOT];
    /* journald always names the sender, so only damage leaves that out. */
    journal->met_damage |= sender < 0 || (believed && !whole);
    if (!believed || !whole)
        return NULL;

    Crash *crash = crash_new();
    crash->pid = (pid_t)pid;
    crash->uid = (uid_t)uid;
    crash->signal = (int)signal;
    crash->tid = (pid_t)CLAMP(fields_number(&fields, FIELD_TID), 0, INT_MAX);
    crash->cursor = reader_cursor(journal);
    crash->logged = reader_time(journal);
    crash->time = fields_number(&fields, FIELD_TIME);
    /* No crash is logged long before it happens. */
    if (crash->time <= 0 || crash->time > crash->logged + G_TIME_SPAN_DAY)
        crash->time = crash->logged;
    take_texts(crash, &fields);
    crash->foreign = journal->directory && g_strcmp0(crash->machine_id, journal->machine_id) != 0;
    if (depth == ENTRY_WHOLE)
        locate_core(journal, crash, &fields);
    return crash;
}

void entry_extract_core(Journal *journal, Crash *crash)
{
    const size_t name = strlen("COREDUMP=");
    const void *data = NULL;
    size_t size = 0;
    if (crash->core_path || crash->foreign ||
        sd_journal_get_data(journal->entries, "COREDUMP", &data, &size) < 0 || size <= name)
        return;

    g_auto(Fd) core = memfd_create("core", MFD_CLOEXEC);
    if (core < 0 || write(core, (const char *)data + name, size - name) != (ssize_t)(size - name))
        return;
    crash->core_path = g_strdup_printf("/proc/%d/fd/%d", getpid(), core);
    lack_core(crash, NULL, NULL);

    Fd previous = journal->stored_core;
    journal->stored_core = core;
    core = previous;
}
