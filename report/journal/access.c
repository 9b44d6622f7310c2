#include "report/journal/access.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "system/files.h"

#define VOLATILE_FOLDER "/run/log/journal"
#define PERSISTENT_FOLDER "/var/log/journal"
#define LONGEST_DESCRIPTOR_GAP 64
#define JOIN_GROUP "run 'sudo usermod -aG systemd-journal $USER' and log in again"

typedef enum {
    FILE_MISSING,
    FILE_DENIED,
    FILE_READABLE,
} FileState;

static FileState file_state(const Journal *journal, const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, journal->machine_id, name, NULL);
    if (access(path, R_OK) == 0)
        return FILE_READABLE;
    return errno == EACCES ? FILE_DENIED : FILE_MISSING;
}

/* Whether the last word on @key in journald's configuration is "none". */
static bool journald_sets_none(const char *key)
{
    g_auto(GStrv) files = files_configuration("systemd/journald.conf");
    g_autofree char *value = files_last_assignment(files, "Journal", key, NULL);
    return g_strcmp0(value, "none") == 0;
}

static bool verify_gathered(const Journal *journal, GError **error)
{
    /* Every journal file holds at least one boot. */
    const void *data = NULL;
    size_t size = 0;
    if (sd_journal_query_unique(journal->entries, "_BOOT_ID") >= 0 &&
        sd_journal_enumerate_available_unique(journal->entries, &data, &size) > 0)
        return true;
    return fail(error, PULSAR_ERROR_NOT_FOUND,
                "cannot see crashes: %s holds no journal file that you can read; name the folder "
                "with the *.journal files, and check their permissions",
                journal->directory);
}

bool access_verify(const Journal *journal, GError **error)
{
    if (journal->directory)
        return verify_gathered(journal, error);

    /* journald removes its volatile file once it has moved to the disk. */
    FileState in_memory = file_state(journal, VOLATILE_FOLDER, "system.journal");
    FileState on_disk = file_state(journal, PERSISTENT_FOLDER, "system.journal");
    g_autofree char *own_name = g_strdup_printf("user-%u.journal", journal->uid);
    FileState own = file_state(journal, PERSISTENT_FOLDER, own_name);

    if (in_memory == FILE_READABLE)
        return true;
    if (in_memory == FILE_DENIED)
        return fail(error, PULSAR_ERROR_DENIED,
                    "cannot see crashes: the journal is volatile, so only administrators can read "
                    "it; run 'sudo mkdir -p " PERSISTENT_FOLDER " && sudo journalctl --flush' "
                    "(with Storage=auto or persistent in journald.conf), or " JOIN_GROUP);
    if (on_disk == FILE_MISSING && own == FILE_MISSING)
        return fail(error, PULSAR_ERROR_NOT_FOUND,
                    "cannot see crashes: this machine has no systemd journal; use "
                    "'pulsar catch -- COMMAND' or 'pulsar report --core FILE', which need none");
    if (own == FILE_DENIED)
        return fail(error, PULSAR_ERROR_DENIED,
                    "cannot see crashes: you may not read your journal in " PERSISTENT_FOLDER
                    "; " JOIN_GROUP);
    if (on_disk == FILE_DENIED &&
        (journal->uid < FIRST_REGULAR_UID || journald_sets_none("SplitMode")))
        return fail(error, PULSAR_ERROR_DENIED,
                    "cannot see crashes: yours go to the system journal, which you may not "
                    "read; " JOIN_GROUP);
    return true;
}

static char *name_inode(const struct stat *status)
{
    return g_strdup_printf("%ju %ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
}

/* sd-journal holds every file that it can use open, and closes one when it meets damage.
 * Descriptors are given out lowest first, and trying them costs less than listing /proc. */
static GHashTable *open_files(void)
{
    GHashTable *inodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct stat status;
    for (int fd = 0, last = 0; fd - last <= LONGEST_DESCRIPTOR_GAP; fd++) {
        if (fstat(fd, &status) == 0) {
            g_hash_table_add(inodes, name_inode(&status));
            last = fd;
        }
    }
    return inodes;
}

static bool was_passed_over(const char *path, GHashTable *opened)
{
    struct stat status;
    if ((!g_str_has_suffix(path, ".journal") && !g_str_has_suffix(path, ".journal~")) ||
        lstat(path, &status) < 0 || S_ISLNK(status.st_mode))
        return false;
    g_autofree char *inode = name_inode(&status);
    return !g_hash_table_contains(opened, inode);
}

static void doubt_unread_files(const Journal *journal, const char *folder, GHashTable *opened,
                               GPtrArray *doubts)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (!was_passed_over(path, opened))
            continue;
        if (access(path, R_OK) == 0)
            g_ptr_array_add(doubts, g_strdup_printf("the journal file %s is damaged, so crashes in "
                                                    "it are missing; see 'journalctl --verify'",
                                                    name));
        else if (journal->directory)
            g_ptr_array_add(doubts, g_strdup_printf("you may not read the journal file %s, so "
                                                    "crashes in it are missing",
                                                    name));
    }
}

/* sd-journal also reads subfolders that are named after a machine, as in /var/log/journal. */
static void doubt_gathered_files(const Journal *journal, GHashTable *opened, GPtrArray *doubts)
{
    doubt_unread_files(journal, journal->directory, opened, doubts);
    g_autoptr(GDir) folders = g_dir_open(journal->directory, 0, NULL);
    for (const char *name; folders && (name = g_dir_read_name(folders));) {
        g_autofree char *folder = g_build_filename(journal->directory, name, NULL);
        if (sd_id128_from_string(name, NULL) >= 0)
            doubt_unread_files(journal, folder, opened, doubts);
    }
}

GPtrArray *access_doubts(const Journal *journal)
{
    GPtrArray *doubts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) opened = open_files();
    const char *const parents[] = {PERSISTENT_FOLDER, VOLATILE_FOLDER};
    for (size_t i = 0; !journal->directory && i < G_N_ELEMENTS(parents); i++) {
        g_autofree char *folder = g_build_filename(parents[i], journal->machine_id, NULL);
        doubt_unread_files(journal, folder, opened, doubts);
    }
    if (journal->directory)
        doubt_gathered_files(journal, opened, doubts);
    if (journal->met_damage)
        g_ptr_array_add(doubts, g_strdup("some crash entries are damaged or incomplete, and were "
                                         "left out; see 'journalctl --verify'"));
    if (journal->directory)
        return doubts;

    if (journald_sets_none("Storage"))
        g_ptr_array_add(doubts, g_strdup("journald has Storage=none, so it drops new crashes; "
                                         "remove that from /etc/systemd/journald.conf"));
    if (access("/run/systemd/coredump", F_OK) < 0 && access("/run/systemd/coredumpd", F_OK) < 0)
        g_ptr_array_add(doubts, g_strdup("systemd-coredump is not running, so crashes do not "
                                         "reach the journal; see 'pulsar doctor'"));
    return doubts;
}

static json_t *check_journal(G_GNUC_UNUSED const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Journal) journal = journal_open(NULL, &error);
    if (!journal) {
        /* Each of these messages is a fault, a semicolon and the remedy. */
        g_auto(GStrv) parts = g_strsplit(error->message, "; ", 2);
        return check_result(CHECK_FAIL, parts[1], "%s", parts[0]);
    }

    g_autoptr(GPtrArray) doubts = access_doubts(journal);
    if (doubts->len > 0) {
        g_auto(GStrv) parts = g_strsplit(doubts->pdata[0], "; ", 2);
        return check_result(CHECK_WARN, parts[1], "%s", parts[0]);
    }
    if (file_state(journal, VOLATILE_FOLDER, "system.journal") != FILE_MISSING)
        return check_result(CHECK_WARN,
                            "run 'sudo mkdir -p " PERSISTENT_FOLDER " && sudo journalctl --flush'",
                            "the journal is volatile, so crashes are forgotten at each reboot");
    if (file_state(journal, PERSISTENT_FOLDER, "system.journal") == FILE_DENIED)
        return check_result(CHECK_OK, NULL,
                            "your crashes can be read in the journal; the kernel's lines cannot");
    return check_result(CHECK_OK, NULL, "your crashes can be read in the journal");
}

const Check journal_checks[] = {
    {"journal", check_journal, false},
    {NULL},
};
