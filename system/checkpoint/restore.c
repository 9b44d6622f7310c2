#include "system/checkpoint/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "system/checkpoint/save.h"

#define ASIDE_STEM_MOST 230 /* leaves room for the suffix in a name */

static void note_spares(const Checkpoint *undo, GHashTable *changes_by_path)
{
    for (Area area = 0; area < checkpoint_areas(undo); area++) {
        g_autofree char *base = area_base(area, undo->user);
        for (size_t i = 0; i < undo->nodes[area]->len; i++) {
            const Node *node = undo->nodes[area]->pdata[i];
            g_autofree char *path = g_build_filename(base, node->path, NULL);
            Change *change = g_hash_table_lookup(changes_by_path, path);
            if (change)
                change->spare = node;
        }
    }
}

bool restore_save_first(const Checkpoint *checkpoint, const GPtrArray *changes, Checkpoint **undo,
                        GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    bool in_home = false;
    for (size_t i = 0; i < changes->len; i++) {
        Change *change = changes->pdata[i];
        if (change->kind == CHANGE_CHANGED && !change->unreadable) {
            g_hash_table_insert(paths, change->path, change);
            in_home |= change->area != AREA_ETC;
        }
    }
    if (g_hash_table_size(paths) == 0)
        return true;

    g_autofree char *note = g_strdup_printf("what restoring %s overwrote", checkpoint->id);
    g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
    const SaveRequest request = {note, in_home ? checkpoint->user : NULL, checkpoint->linked,
                                 .only = paths};
    g_autofree char *id = save_checkpoint(&request, skipped, error);
    *undo = id ? store_load(id, error) : NULL;
    if (*undo)
        note_spares(*undo, paths);
    return *undo;
}

/* Makes the folder of @change the working directory. Below the area's base no link is followed,
 * since some folders in /etc belong to services. */
static bool enter_folder(const Checkpoint *checkpoint, const Change *change, GError **error)
{
    g_autofree char *base = area_base(change->area, checkpoint->user);
    if (change->area == AREA_BIN)
        (void)mkdir(base, 0700);
    if (chdir(base) < 0)
        return fail_errno(error, errno, "cannot enter %s", base);

    g_auto(GStrv) names = g_strsplit(change->saved->path, "/", -1);
    for (char **name = names; name[0] && name[1]; name++) {
        if (change->area == AREA_LINKED)
            (void)mkdir(*name, 0700);
        g_auto(Fd) folder = open(*name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0 || fchdir(folder) < 0)
            return fail_errno(error, errno, "cannot enter its folder %s", *name);
    }
    return true;
}

/* Lets the user write to a read-only folder of their own. True if it had to; then @mode is the one
 * to give back. */
static bool unlock_folder(const char *name, mode_t *mode)
{
    struct stat status;
    if (geteuid() == 0 || lstat(name, &status) < 0 || !S_ISDIR(status.st_mode))
        return false;
    *mode = status.st_mode & ALLPERMS;
    return !(*mode & S_IWUSR) && chmod(name, *mode | S_IWUSR) == 0;
}

static bool make_temporary(const Checkpoint *checkpoint, const Node *node, GError **error)
{
    const char *name = AREA_TEMPORARY_NAME;
    g_auto(Fd) fd = -1;
    bool made = false;
    if (S_ISREG(node->mode)) {
        fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        made = fd >= 0 && fd_write_all(fd, checkpoint_contents(checkpoint, node), node->size);
    } else if (S_ISDIR(node->mode)) {
        made = mkdir(name, 0700) == 0;
    } else if (S_ISLNK(node->mode)) {
        made = symlink(node->target, name) == 0;
    } else {
        made = mknod(name, node->mode & S_IFMT, node->device) == 0;
    }
    if (!made)
        return fail_errno(error, errno, "cannot write it");
    return node_apply(node, name, error) &&
           (fd < 0 || fsync(fd) == 0 || fail_errno(error, errno, "cannot write it"));
}

/* Programs go on running, and may have written to it since. */
static bool is_spared(const Change *change, const char *name, const struct stat *status)
{
    g_autoptr(Node) live = node_read(name, name, status);
    return change->spare && node_compare(change->spare, live) == 0 &&
           change->spare->modified == live->modified;
}

/* rename() replaces neither a folder, nor anything else by a folder. What stood at @name ends up
 * at @other; on failure @other is removed. */
static bool swap(const char *other, const char *name, GError **error)
{
    if (renameat2(AT_FDCWD, other, AT_FDCWD, name, RENAME_EXCHANGE) == 0)
        return true;
    fail_errno(error, errno, "move away what is in its place, which cannot be swapped");
    (void)remove(other);
    return false;
}

static bool take_place(const Change *change, const char *name, char **moved_to, GError **error)
{
    struct stat status;
    bool occupied = lstat(name, &status) == 0;
    if (occupied && change->kind == CHANGE_VANISHED)
        return fail(error, PULSAR_ERROR_FAILED, "move away what is there, which was not saved");
    if (occupied && S_ISDIR(status.st_mode)) {
        g_autofree char *folder = g_path_get_dirname(change->path);
        g_autofree char *aside =
            g_strdup_printf("%.*s.replaced-%lld~", ASIDE_STEM_MOST, name, (long long)time(NULL));
        if (rename(AREA_TEMPORARY_NAME, aside) < 0)
            return fail_errno(error, errno, "cannot move the folder in its place aside");
        *moved_to = swap(aside, name, error) ? g_build_filename(folder, aside, NULL) : NULL;
        return *moved_to;
    }
    if (occupied && !is_spared(change, name, &status))
        return fail(error, PULSAR_ERROR_FAILED, "it was written to just now; close what uses it");
    if (occupied && S_ISDIR(change->saved->mode))
        return swap(AREA_TEMPORARY_NAME, name, error);
    if (rename(AREA_TEMPORARY_NAME, name) == 0)
        return true;
    return errno == EBUSY ? fail(error, PULSAR_ERROR_FAILED, "it is a mount point; unmount it")
                          : fail_errno(error, errno, "cannot replace it");
}

static gboolean has_path(const void *node, const void *path)
{
    return g_str_equal(((const Node *)node)->path, path);
}

/* SQLite would replay the log of one database onto another, which ruins both. */
static bool check_no_foreign_log(const Checkpoint *checkpoint, const Change *change,
                                 const char *name, GError **error)
{
    static const char *const suffixes[] = {"-wal", "-journal"};
    for (size_t i = 0; i < G_N_ELEMENTS(suffixes) && S_ISREG(change->saved->mode); i++) {
        g_autofree char *log = g_strconcat(name, suffixes[i], NULL);
        g_autofree char *path = g_strconcat(change->saved->path, suffixes[i], NULL);
        struct stat status;
        if (lstat(log, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0 &&
            !g_ptr_array_find_with_equal_func(checkpoint->nodes[change->area], path, has_path,
                                              NULL))
            return fail(error, PULSAR_ERROR_FAILED,
                        "the database log %s would corrupt it; close its program, or if that has "
                        "crashed, start and close it",
                        log);
    }
    return true;
}

static bool replace(const Checkpoint *checkpoint, const Change *change, const char *name,
                    char **moved_to, GError **error)
{
    mode_t mode = 0;
    bool unlocked = unlock_folder(".", &mode);
    (void)remove(AREA_TEMPORARY_NAME);
    bool done = check_no_foreign_log(checkpoint, change, name, error) &&
                make_temporary(checkpoint, change->saved, error) &&
                take_place(change, name, moved_to, error);
    (void)remove(AREA_TEMPORARY_NAME);
    if (unlocked)
        (void)chmod(".", mode);
    return done;
}

static bool mend_folder(const Node *saved, const char *name, GError **error)
{
    /* Setting attributes takes the right to write. */
    mode_t mode = 0;
    bool unlocked = unlock_folder(name, &mode);
    bool done = node_apply(saved, name, error);
    if (unlocked && !done)
        (void)chmod(name, mode);
    return done;
}

bool restore_change(const Checkpoint *checkpoint, Change *change, char **moved_to, GError **error)
{
    if (change->kind == CHANGE_APPEARED)
        return true;
    if (change->unreadable)
        return fail(error, PULSAR_ERROR_DENIED,
                    "it cannot be read, so it could not be saved first");
    g_autoptr(Guise) guise = guise_assume(area_account(change->area, checkpoint->user), error);
    if (!guise || !enter_folder(checkpoint, change, error))
        return false;

    g_autofree char *name = g_path_get_basename(change->saved->path);
    change->restored =
        change->kind == CHANGE_CHANGED && change->is_folder && S_ISDIR(change->saved->mode)
            ? mend_folder(change->saved, name, error)
            : replace(checkpoint, change, name, moved_to, error);

    struct stat status;
    if (change->restored && change->area != AREA_ETC && lstat(name, &status) == 0) {
        g_autoptr(Node) live = node_read(name, name, &status);
        change->lacking = node_compare(change->saved, live) & (DIFFERS_OWNER | DIFFERS_ATTRIBUTES);
    }
    return change->restored;
}
