#include "report/journal/journal.h"

#include <glob.h>
#include <limits.h>
#include <unistd.h>

#include "base/error.h"
#include "report/journal/access.h"
#include "report/journal/entry.h"
#include "report/journal/identity.h"
#include "report/journal/walk.h"
#include "report/unwind/plumbing.h"

Journal *journal_open(const char *directory, GError **error)
{
    g_autoptr(Journal) journal = g_new0(Journal, 1);
    journal->directory = g_strdup(directory);
    journal->uid = getuid();
    journal->stored_core = -1;

    sd_id128_t id;
    if (sd_id128_get_boot(&id) >= 0)
        sd_id128_to_string(id, journal->boot_id);
    if (sd_id128_get_machine(&id) >= 0)
        sd_id128_to_string(id, journal->machine_id);

    int result = directory ? sd_journal_open_directory(&journal->entries, directory, 0)
                           : sd_journal_open(&journal->entries, SD_JOURNAL_LOCAL_ONLY);
    if (result < 0) {
        fail_errno(error, result, "cannot see crashes: cannot open %s",
                   directory ? directory : "the journal");
        return NULL;
    }
    /* By default long fields are cut, and nothing says so. */
    (void)sd_journal_set_data_threshold(journal->entries, 0);
    return access_verify(journal, error) ? g_steal_pointer(&journal) : NULL;
}

void journal_free(Journal *journal)
{
    sd_journal_close(journal->entries);
    if (journal->stored_core >= 0)
        fd_close(journal->stored_core);
    g_free(journal->directory);
    g_free(journal->followed);
    g_free(journal);
}

/* The newest entry that the matches allow, which stays the current one. */
static Crash *read_newest(Journal *journal)
{
    Crash *crash = NULL;
    (void)sd_journal_seek_tail(journal->entries);
    while (!crash && reader_step_back(journal))
        crash = entry_read(journal, ENTRY_WHOLE);
    return crash;
}

/* Other users' entries are mostly unreadable, but anyone can list the names of their cores. */
static bool another_user_has_core(const Journal *journal, pid_t pid)
{
    g_autofree char *pattern =
        g_strdup_printf(CORE_FOLDER "/core.*.%s.%d.*", journal->boot_id, pid);
    g_autofree char *own = g_strdup_printf(".%u.%s.", journal->uid, journal->boot_id);
    glob_t cores = {0};
    bool found = glob(pattern, 0, NULL, &cores) == 0 && !strstr(cores.gl_pathv[0], own);
    globfree(&cores);
    return found;
}

static bool is_another_users(Journal *journal, pid_t pid)
{
    if (journal->uid == 0 || journal->directory)
        return false;
    entry_match_all(journal);
    reader_match(journal, "COREDUMP_PID=%d", pid);
    g_autoptr(Crash) crash = read_newest(journal);
    return crash || another_user_has_core(journal, pid);
}

static bool is_called(const Crash *crash, const Identity *identity, const char *name)
{
    const char *const names[] = {identity->name, identity->label, crash->executable,
                                 path_file_name(crash->executable), crash->comm};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (names[i] && g_ascii_strcasecmp(names[i], name) == 0)
            return true;
    return false;
}

static Crash *find_by_name(Journal *journal, const char *name)
{
    g_autofree char *path = strchr(name, '/') ? g_canonicalize_filename(name, NULL) : NULL;
    g_autoptr(Walk) walk = walk_new(journal, &(WalkScope){.all_boots = true});
    for (const Sighting *sighting; (sighting = walk_next(walk));)
        if (is_called(sighting->crash, sighting->identity, name) ||
            (path && g_strcmp0(path, sighting->identity->path) == 0))
            return entry_read(journal, ENTRY_WHOLE);
    return NULL;
}

/* Says that there is no @what, and where the journal may be incomplete says that instead. */
static void fail_to_find(const Journal *journal, const char *what, GError **error)
{
    g_autoptr(GPtrArray) doubts = access_doubts(journal);
    if (doubts->len > 0)
        fail(error, PULSAR_ERROR_NOT_FOUND, "cannot see any %s: %s", what,
             (char *)doubts->pdata[0]);
    else
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "no %s is in the journal; 'pulsar doctor crashes %s' lists those that are", what,
             journal->directory ? "--directory FOLDER" : "--all");
}

Crash *journal_find_crash(Journal *journal, const char *wanted, GError **error)
{
    g_autofree char *word = g_strstrip(g_strdup(wanted));
    g_autofree char *what = NULL;
    int64_t pid = field_to_number(word);
    Crash *crash = NULL;

    if (g_ascii_strcasecmp(word, "latest") == 0) {
        what = g_strdup(journal->uid == 0 || journal->directory ? "crash" : "crash of yours");
        entry_match_visible(journal);
        crash = read_newest(journal);
    } else if (pid > 0 && pid <= INT_MAX) {
        what = g_strdup_printf("crash with PID %d", (pid_t)pid);
        entry_match_visible(journal);
        reader_match(journal, "COREDUMP_PID=%d", (pid_t)pid);
        crash = read_newest(journal);
        if (!crash && is_another_users(journal, (pid_t)pid)) {
            fail(error, PULSAR_ERROR_DENIED,
                 "the %s is another user's; only that user and root can report on it", what);
            return NULL;
        }
    } else {
        what = g_strdup_printf("crash of '%s'", word);
        crash = *word ? find_by_name(journal, word) : NULL;
        /* Only now, since a program may be called 7z or 2048. */
        if (!crash && (!*word || g_ascii_isdigit(*word) || strchr("+-", *word))) {
            fail(error, PULSAR_ERROR_USAGE,
                 "'%s' is neither a PID nor a program that crashed; give a PID, 'latest' or a name "
                 "from 'pulsar doctor crashes'",
                 word);
            return NULL;
        }
    }

    if (crash)
        entry_extract_core(journal, crash);
    else
        fail_to_find(journal, what, error);
    return crash;
}

static void resume_following(Journal *journal)
{
    if (!journal->followed || sd_journal_seek_cursor(journal->entries, journal->followed) < 0)
        (void)sd_journal_seek_head(journal->entries);
}

static void match_followed(Journal *journal)
{
    entry_match_all(journal);
    reader_match(journal, "COREDUMP_UID=%u", journal->uid);
    reader_match(journal, "_BOOT_ID=%s", journal->boot_id);
}

int journal_descriptor(Journal *journal)
{
    return sd_journal_get_fd(journal->entries);
}

bool journal_follow(Journal *journal, const char *cursor, GError **error)
{
    /* The watch comes first, so that nothing written from here on goes unnoticed. */
    int descriptor = journal_descriptor(journal);
    if (descriptor < 0)
        return fail_errno(error, descriptor, "cannot watch the journal");
    match_followed(journal);

    /* Another boot's cursor would be placed by a clock that may have been set back since. */
    g_free(journal->followed);
    journal->followed = cursor && strstr(cursor, journal->boot_id) ? g_strdup(cursor) : NULL;
    resume_following(journal);
    return true;
}

/* sd-journal never notices a /var/log/journal that was made after it was opened. */
static void look_for_persistent_files(Journal *journal)
{
    sd_journal *fresh = NULL;
    if (sd_journal_open(&fresh, SD_JOURNAL_LOCAL_ONLY) < 0 || sd_journal_get_fd(fresh) < 0) {
        sd_journal_close(fresh);
        return;
    }
    sd_journal_close(journal->entries);
    journal->entries = fresh;
    (void)sd_journal_set_data_threshold(fresh, 0);
    match_followed(journal);
}

Crash *journal_next_crash(Journal *journal)
{
    if (sd_journal_process(journal->entries) == SD_JOURNAL_INVALIDATE) {
        if (!sd_journal_has_persistent_files(journal->entries))
            look_for_persistent_files(journal);
        resume_following(journal);
    }

    while (sd_journal_next(journal->entries) > 0) {
        if (journal->followed && sd_journal_test_cursor(journal->entries, journal->followed) > 0)
            continue;
        g_free(journal->followed);
        journal->followed = reader_cursor(journal);
        Crash *crash = entry_read(journal, ENTRY_WHOLE);
        if (crash && crash->uid == journal->uid)
            return crash;
        g_clear_pointer(&crash, crash_free);
        g_message("passed over a crash entry that is damaged or forged: %s", journal->followed);
    }
    /* journald counts an entry before it indexes it, and sd-journal does not search a file again
     * until the count changes. Without a new seek, a look between the two would hide the entry. */
    resume_following(journal);
    return NULL;
}
