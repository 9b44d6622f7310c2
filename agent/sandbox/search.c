#include "agent/sandbox/search.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "agent/sandbox/beneath.h"
#include "agent/sandbox/cleared.h"
#include "base/error.h"

#define ENTER_RIGHTS (S_IRUSR | S_IXUSR)
#define WORTH_SHARING 64
#define MOST_THREADS 8

typedef struct {
    char *path;
    mode_t mode;
} Unlocked;

typedef struct {
    bool in_repository;
    char path[]; /* relative to the top, beginning with "." */
} Folder;

typedef struct {
    Search *search;
    const char *top;
    Fd top_fd;
    const char *objects; /* the project's own, relative to the top: too big to seek links in */
    dev_t familiar;
    Cleared *cleared; /* of folders on that device */
    int failure;      /* an errno */
    GMutex lock;      /* over @search and @shared */
    GQueue shared;    /* Folder */
} Searcher;

bool search_is_dot_git(const char *path)
{
    /* Some file systems fold case. */
    return g_ascii_strcasecmp(beneath_name(path), ".git") == 0;
}

static char *absolute(const Searcher *searcher, const char *folder, const char *name)
{
    return g_build_filename(searcher->top, folder + 1, name, NULL);
}

/* False with errno. */
static bool has(Fd parent, const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    (void)g_snprintf(path, sizeof path, "%s/%s", folder, name);
    return fstatat(parent, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

static unsigned type_of(Fd parent, const struct dirent64 *entry)
{
    struct stat status;
    if (entry->d_type != DT_UNKNOWN ||
        fstatat(parent, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return entry->d_type;
    return IFTODT(status.st_mode);
}

static void add_to(Searcher *searcher, GPtrArray *list, char *path)
{
    g_mutex_lock(&searcher->lock);
    g_ptr_array_add(list, path);
    g_mutex_unlock(&searcher->lock);
}

static Folder *folder_new(const char *parent, const char *name, bool in_repository)
{
    Folder *folder = g_malloc(sizeof(Folder) + strlen(parent) + strlen(name) + sizeof "/");
    folder->in_repository = in_repository || search_is_dot_git(name);
    (void)g_stpcpy(g_stpcpy(g_stpcpy(folder->path, parent), *parent ? "/" : ""), name);
    return folder;
}

static void unlock(Searcher *searcher, const char *folder, mode_t mode)
{
    if ((mode & ENTER_RIGHTS) == ENTER_RIGHTS)
        return;
    g_autofree char *path = absolute(searcher, folder, NULL);
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&searcher->lock);
    if (fchmodat(AT_FDCWD, path, mode | ENTER_RIGHTS, AT_SYMLINK_NOFOLLOW) == 0)
        g_array_append_vals(searcher->search->unlocked, &(Unlocked){g_steal_pointer(&path), mode},
                            1);
}

/* What has gone, is another user's or has too long a path is closed to git as well. */
static void note_failure(Searcher *searcher)
{
    if (errno != ENOENT && errno != ENOTDIR && errno != EACCES && errno != ENAMETOOLONG)
        g_atomic_int_set(&searcher->failure, errno);
}

/* Notes what makes @folder a checkout or a git directory. True if it has no sign of either. */
static bool look_into(Searcher *searcher, Fd parent, Folder *folder)
{
    const char *name = beneath_name(folder->path);
    bool is_checkout = has(parent, name, ".git");
    bool is_clear = !is_checkout && errno == ENOENT;
    if (is_checkout)
        add_to(searcher, searcher->search->found, absolute(searcher, folder->path, ".git"));
    if (!has(parent, name, "HEAD"))
        return is_clear && errno == ENOENT;

    if (!search_is_dot_git(name) && (has(parent, name, "commondir") ||
                                     (has(parent, name, "objects") && has(parent, name, "refs")))) {
        add_to(searcher, searcher->search->found, absolute(searcher, folder->path, NULL));
        folder->in_repository = true;
    }
    return false;
}

/* Whether @folder, which is in @parent, must be listed too. */
static bool visit(Searcher *searcher, Fd parent, Folder *folder)
{
    struct stat status;
    if (fstatat(parent, beneath_name(folder->path), &status, AT_SYMLINK_NOFOLLOW) < 0) {
        note_failure(searcher);
        return false;
    }
    unlock(searcher, folder->path, status.st_mode);
    if (status.st_dev != searcher->familiar) {
        look_into(searcher, parent, folder);
        return true;
    }
    if (!cleared_has(searcher->cleared, &status) && look_into(searcher, parent, folder))
        cleared_add(searcher->cleared, &status);
    /* Most files are in folders with no subfolder. */
    return status.st_nlink != 2 || folder->in_repository;
}

static void list(Searcher *searcher, const Folder *folder, GQueue *queue)
{
    g_auto(Fd) fd =
        openat(searcher->top_fd, folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool seek_links_below =
        folder->in_repository && g_strcmp0(folder->path + 1, searcher->objects) != 0;
    _Alignas(struct dirent64) char block[32768];
    ssize_t size = -1;
    while (fd >= 0 && (size = getdents64(fd, block, sizeof block)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(block + at);
            const char *name = entry->d_name;
            at += entry->d_reclen;
            unsigned type = type_of(fd, entry);
            if (type == DT_LNK && folder->in_repository)
                add_to(searcher, searcher->search->links, absolute(searcher, folder->path, name));
            if (type != DT_DIR || g_str_equal(name, ".") || g_str_equal(name, ".."))
                continue;
            g_autofree Folder *child = folder_new(folder->path, name, seek_links_below);
            if (visit(searcher, fd, child))
                g_queue_push_tail(queue, g_steal_pointer(&child));
        }
    }
    if (size < 0)
        note_failure(searcher);
}

/* Its folders have two links plus one for each subfolder, and this kernel sets their times. */
static dev_t familiar_device(Fd fd)
{
    struct statfs system;
    struct stat status;
    if (fstatfs(fd, &system) < 0 || fstat(fd, &status) < 0)
        return 0;
    bool is_familiar = system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
                       system.f_type == TMPFS_MAGIC;
    return is_familiar ? status.st_dev : 0;
}

static int compare_paths(const void *one, const void *other)
{
    return strcmp(*(char *const *)one, *(char *const *)other);
}

/* Takes folders from @queue, and adds their subfolders, until it is empty or has @most. */
static void drain(Searcher *searcher, GQueue *queue, size_t most)
{
    while (queue->length && queue->length < most) {
        g_autofree Folder *folder = g_queue_pop_head(queue);
        list(searcher, folder, queue);
    }
}

static void *work(void *data)
{
    Searcher *searcher = data;
    for (;;) {
        g_mutex_lock(&searcher->lock);
        Folder *folder = g_queue_pop_head(&searcher->shared);
        g_mutex_unlock(&searcher->lock);
        if (!folder)
            return NULL;
        GQueue own = G_QUEUE_INIT;
        g_queue_push_tail(&own, folder);
        drain(searcher, &own, G_MAXSIZE);
    }
}

/* A small project is done before a thread is worth starting. */
static void run(Searcher *searcher)
{
    g_autofree Folder *top = folder_new("", ".", false);
    if (visit(searcher, searcher->top_fd, top))
        list(searcher, top, &searcher->shared);
    drain(searcher, &searcher->shared, WORTH_SHARING);
    GThread *helpers[MOST_THREADS];
    size_t count = searcher->shared.length ? MIN(g_get_num_processors(), MOST_THREADS) - 1 : 0;
    for (size_t i = 0; i < count; i++)
        helpers[i] = g_thread_new("search", work, searcher);
    work(searcher);
    for (size_t i = 0; i < count; i++)
        g_thread_join(helpers[i]);
}

Search *search_new(const char *top, const char *git_dir, const char *state, GError **error)
{
    g_autoptr(Search) search = g_new(Search, 1);
    *search =
        (Search){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                 g_array_new(false, false, sizeof(Unlocked))};
    g_auto(Fd) fd = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *objects = git_dir && path_is_within(git_dir, top)
                                   ? g_strconcat(git_dir + strlen(top), "/objects", NULL)
                                   : NULL;
    Searcher searcher = {search, top, fd, objects, familiar_device(fd), cleared_open(state)};
    g_mutex_init(&searcher.lock);
    struct stat status;
    if (fstat(fd, &status) == 0) {
        unlock(&searcher, ".", status.st_mode);
        run(&searcher);
    }
    g_mutex_clear(&searcher.lock);
    cleared_close(searcher.cleared);

    if (searcher.failure) {
        fail_errno(error, searcher.failure, "cannot search %s", top);
        return NULL;
    }
    g_ptr_array_sort(search->found, compare_paths);
    return g_steal_pointer(&search);
}

void search_free(Search *search)
{
    for (size_t i = search->unlocked->len; i-- > 0;) {
        Unlocked *folder = &g_array_index(search->unlocked, Unlocked, i);
        (void)fchmodat(AT_FDCWD, folder->path, folder->mode, AT_SYMLINK_NOFOLLOW);
        g_free(folder->path);
    }
    g_array_unref(search->unlocked);
    g_ptr_array_unref(search->links);
    g_ptr_array_unref(search->found);
    g_free(search);
}
