#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

void fd_close(Fd fd)
{
    int saved = errno;
    (void)close(fd);
    errno = saved;
}

bool fd_write_all(Fd fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));
        if (count < 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

int file_open(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fail(error, PULSAR_ERROR_INVALID, "%s is not a regular file", path);
        return -1;
    }
    /* O_NONBLOCK: a FIFO may have been swapped in since. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    /* ENOTDIR says too that there is no such file: a service account's home may be /dev/null. */
    if (fd < 0)
        fail_errno(error, errno == ENOTDIR ? ENOENT : errno, "cannot read %s", path);
    return fd;
}

char *file_read(const char *path, size_t limit, size_t *size, GError **error)
{
    g_auto(Fd) fd = file_open(path, error);
    if (fd < 0)
        return NULL;

    /* Files in /proc have no size, so read to the end. */
    g_autoptr(GString) contents = g_string_new(NULL);
    char block[16384];
    for (ssize_t count; (count = read(fd, block, sizeof block)) != 0;) {
        if (count < 0) {
            fail_errno(error, errno, "cannot read %s", path);
            return NULL;
        }
        g_string_append_len(contents, block, count);
        if (contents->len > limit) {
            fail(error, PULSAR_ERROR_INVALID, "%s is larger than the limit of %zu KiB", path,
                 limit / 1024);
            return NULL;
        }
    }
    if (size)
        *size = contents->len;
    return g_string_free(g_steal_pointer(&contents), false);
}

static char *make_parent(const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0700) < 0) {
        fail_errno(error, errno, "cannot create %s", folder);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

bool file_replace(const char *path, const char *contents, int mode, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (g_file_set_contents_full(path, contents, -1, G_FILE_SET_CONTENTS_CONSISTENT, mode, &cause))
        return true;
    /* GLib names its temporary file, which is gone by now, and ends with the reason. */
    const char *reason = g_strrstr(cause->message, ": ");
    return fail(error, PULSAR_ERROR_FAILED, "cannot write %s: %s", path,
                reason ? reason + 2 : cause->message);
}

bool file_write(const char *path, const char *contents, int mode, GError **error)
{
    g_autofree char *folder = make_parent(path, error);
    if (!folder)
        return false;

    struct stat status;
    if (stat(path, &status) == 0)
        mode = (int)(status.st_mode & 0777);
    g_autofree char *target = realpath(path, NULL);
    return file_replace(target ? target : path, contents, mode, error);
}

bool file_remove(const char *path, GError **error)
{
    return unlink(path) == 0 || errno == ENOENT ||
           fail_errno(error, errno, "cannot remove %s", path);
}

int file_lock(const char *path, GError **error)
{
    /* The file itself is replaced by each write; its folder stays. */
    g_autofree char *folder = make_parent(path, error);
    if (!folder)
        return -1;

    g_auto(Fd) fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX) < 0) {
        fail_errno(error, errno, "cannot lock %s", folder);
        return -1;
    }
    return g_steal_fd(&fd);
}
