#include "system/checkpoint/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "system/checkpoint/save.h"

bool restore_save_first(const Checkpoint *checkpoint, const GPtrArray *changes, char **id,
                        GError **error)
{
    g_autoptr(GHashTable) paths = g_hash_table_new(g_str_hash, g_str_equal);
    bool in_home = false;
    for (size_t i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        if (change->kind == CHANGE_CHANGED && !change->unreadable) {
            g_hash_table_add(paths, change->path);
            in_home |= change->area != AREA_ETC;
        }
    }
    if (g_hash_table_size(paths) == 0)
        return true;

    g_autofree char *note = g_strdup_printf("what restoring %s overwrote", checkpoint->id);
    g_autoptr(GPtrArray) skipped = g_ptr_array_new_with_free_func(g_free);
    const SaveRequest request = {note, in_home ? checkpoint->user : NULL, .only = paths};
    *id = save_checkpoint(&request, skipped, error);
    return *id;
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
        g_auto(Fd) folder = open(*name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0 || fchdir(folder) < 0)
            return fail_errno(error, errno, "cannot enter its folder %s", *name);
    }
    return true;
}

static bool apply_writable(const Node *node, const char *access, GError **error)
{
    Node writable = *node;
    if (S_ISDIR(node->mode) && geteuid() != 0)
        writable.mode |= S_IRWXU;
    return node_apply(&writable, access, error);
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
    return apply_writable(node, name, error) &&
           (fd < 0 || fsync(fd) == 0 || fail_errno(error, errno, "cannot write it"));
}

static bool take_place(const Change *change, const char *name, char **moved_to, GError **error)
{
    struct stat status;
    bool occupied = lstat(name, &status) == 0;
    if (occupied && change->kind == CHANGE_VANISHED)
        return fail(error, PULSAR_ERROR_FAILED, "something is there that was not saved first");

    /* rename() replaces neither a folder, nor anything else by a folder. */
    if (occupied && S_ISDIR(status.st_mode)) {
        g_autofree char *suffix = g_strdup_printf(".replaced-%lld~", (long long)time(NULL));
        g_autofree char *aside = g_strconcat(name, suffix, NULL);
        if (rename(name, aside) < 0)
            return fail_errno(error, errno, "cannot move the folder in its place aside");
        *moved_to = g_strconcat(change->path, suffix, NULL);
    } else if (occupied && S_ISDIR(change->saved->mode)) {
        (void)unlink(name);
    }
    return rename(AREA_TEMPORARY_NAME, name) == 0 || fail_errno(error, errno, "cannot replace it");
}

bool restore_change(const Checkpoint *checkpoint, const Change *change, char **moved_to,
                    GError **error)
{
    if (change->kind == CHANGE_APPEARED)
        return true;
    if (change->unreadable)
        return fail(error, PULSAR_ERROR_DENIED,
                    "its owner cannot read it, so it was not saved first; fix its mode");
    g_autoptr(Guise) guise = guise_assume(area_account(change->area, checkpoint->user), error);
    if (!guise || !enter_folder(checkpoint, change, error))
        return false;

    g_autofree char *name = g_path_get_basename(change->saved->path);
    if (change->kind == CHANGE_CHANGED && change->is_folder && S_ISDIR(change->saved->mode))
        return apply_writable(change->saved, name, error);

    (void)remove(AREA_TEMPORARY_NAME);
    if (make_temporary(checkpoint, change->saved, error) &&
        take_place(change, name, moved_to, error))
        return true;
    (void)remove(AREA_TEMPORARY_NAME);
    return false;
}

void restore_finish_folder(const Checkpoint *checkpoint, const Change *change)
{
    if (!change->saved || !S_ISDIR(change->saved->mode) ||
        (change->saved->mode & S_IRWXU) == S_IRWXU || change->area == AREA_ETC)
        return;
    g_autoptr(Guise) guise = guise_assume(checkpoint->user, NULL);
    g_autofree char *name = g_path_get_basename(change->saved->path);
    if (guise && enter_folder(checkpoint, change, NULL))
        (void)node_apply(change->saved, name, NULL);
}
