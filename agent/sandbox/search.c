#include "agent/sandbox/search.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "agent/sandbox/beneath.h"
#include "base/error.h"

#define ENTER_RIGHTS (S_IRUSR | S_IXUSR)
#define WORTH_SHARING 256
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
    const char *objects; /* the project's own, relative to the top: big, and of no interest */
    dev_t counting;      /* a device whose folders have two links plus one for each subfolder */
    int failure;         /* an errno */
    GMutex lock;         /* over @search and @shared */
    GQueue shared;       /* Folder */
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

static bool has(const Searcher *searcher, const char *folder, const char *name)
{
    char path[PATH_MAX];
    struct stat status;
    return g_snprintf(path, sizeof path, "%s/%s", folder, name) < PATH_MAX &&
           fstatat(searcher->top_fd, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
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

static Folder *folder_new(const Folder *parent, const char *name)
{
    Folder *folder = g_malloc(sizeof(Folder) + strlen(parent->path) + strlen(name) + sizeof "/");
    folder->in_repository = parent->in_repository || search_is_dot_git(name);
    (void)g_stpcpy(g_stpcpy(g_stpcpy(folder->path, parent->path), "/"), name);
    return folder;
}

static bool list(Searcher *searcher, const Folder *folder, GQueue *queue)
{
    g_auto(Fd) fd =
        openat(searcher->top_fd, folder->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    bool descend = g_strcmp0(folder->path + 1, searcher->objects) != 0;
    _Alignas(struct dirent64) char block[32768];
    ssize_t size = -1;
    while (fd >= 0 && (size = getdents64(fd, block, sizeof block)) > 0) {
        for (ssize_t at = 0; at < size;) {
            const struct dirent64 *entry = (const void *)(block + at);
            const char *name = entry->d_name;
            at += entry->d_reclen;
            unsigned type = type_of(fd, entry);
            if (type == DT_DIR && descend && !g_str_equal(name, ".") && !g_str_equal(name, ".."))
                g_queue_push_tail(queue, folder_new(folder, name));
            else if (type == DT_LNK && folder->in_repository)
                add_to(searcher, searcher->search->links, absolute(searcher, folder->path, name));
        }
    }
    return size == 0;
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

/* False, with errno, if it could not be read. */
static bool visit(Searcher *searcher, Folder *folder, GQueue *queue)
{
    const char *path = folder->path;
    struct stat status;
    if (fstatat(searcher->top_fd, path, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    unlock(searcher, path, status.st_mode);

    if (has(searcher, path, ".git"))
        add_to(searcher, searcher->search->found, absolute(searcher, path, ".git"));
    if (!search_is_dot_git(path) && has(searcher, path, "HEAD") &&
        (has(searcher, path, "commondir") ||
         (has(searcher, path, "objects") && has(searcher, path, "refs")))) {
        add_to(searcher, searcher->search->found, absolute(searcher, path, NULL));
        folder->in_repository = true;
    }

    /* Most files are in folders with no subfolder, and those need not be listed. */
    bool is_leaf = status.st_nlink == 2 && status.st_dev == searcher->counting;
    return (is_leaf && !folder->in_repository) || list(searcher, folder, queue);
}

static dev_t counting_device(Fd fd)
{
    struct statfs system;
    struct stat status;
    if (fstatfs(fd, &system) < 0 || fstat(fd, &status) < 0)
        return 0;
    bool counts = system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
                  system.f_type == TMPFS_MAGIC;
    return counts ? status.st_dev : 0;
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
        /* What has gone, is another user's or has too long a path is closed to git as well. */
        if (!visit(searcher, folder, queue) && errno != ENOENT && errno != ENOTDIR &&
            errno != EACCES && errno != ENAMETOOLONG)
            g_atomic_int_set(&searcher->failure, errno);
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
    Folder *top = g_malloc0(sizeof(Folder) + sizeof ".");
    top->path[0] = '.';
    g_queue_push_tail(&searcher->shared, top);
    drain(searcher, &searcher->shared, WORTH_SHARING);
    GThread *helpers[MOST_THREADS];
    size_t count = searcher->shared.length ? MIN(g_get_num_processors(), MOST_THREADS) - 1 : 0;
    for (size_t i = 0; i < count; i++)
        helpers[i] = g_thread_new("search", work, searcher);
    work(searcher);
    for (size_t i = 0; i < count; i++)
        g_thread_join(helpers[i]);
}

Search *search_new(const char *top, const char *git_dir, GError **error)
{
    g_autoptr(Search) search = g_new(Search, 1);
    *search =
        (Search){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free),
                 g_array_new(false, false, sizeof(Unlocked))};
    g_auto(Fd) fd = open(top, O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *objects = git_dir && path_is_within(git_dir, top)
                                   ? g_strconcat(git_dir + strlen(top), "/objects", NULL)
                                   : NULL;
    Searcher searcher = {search, top, fd, objects, counting_device(fd)};
    g_mutex_init(&searcher.lock);
    struct stat status;
    if (fstat(fd, &status) == 0) {
        unlock(&searcher, ".", status.st_mode);
        run(&searcher);
    }
    g_mutex_clear(&searcher.lock);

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
