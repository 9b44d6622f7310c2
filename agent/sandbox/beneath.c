#include "agent/sandbox/beneath.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".from-sandbox"
#define OPEN_PLACE (O_PATH | O_NOFOLLOW | O_CLOEXEC)

/* An O_PATH descriptor can be used only by way of this name. */
static char *name_of(Fd fd)
{
    return g_strdup_printf("/proc/self/fd/%d", fd);
}

/* A sandbox may have taken its owner's rights away. Returns the mode that it had. */
static mode_t unlock(Fd folder)
{
    struct stat status = {0};
    g_autofree char *name = name_of(folder);
    if (fstat(folder, &status) == 0 && (status.st_mode & S_IRWXU) != S_IRWXU)
        (void)chmod(name, status.st_mode | S_IRWXU);
    return status.st_mode;
}

static char *rename_aside(Fd folder, const char *name)
{
    for (unsigned number = 1;; number++) {
        g_autofree char *aside = number == 1 ? g_strconcat(name, SUFFIX, NULL)
                                             : g_strdup_printf("%s" SUFFIX ".%u", name, number);
        struct stat status;
        if (fstatat(folder, aside, &status, AT_SYMLINK_NOFOLLOW) < 0)
            return renameat(folder, name, folder, aside) == 0 ? g_steal_pointer(&aside) : NULL;
    }
}

/* True if @name is of @type; else it is cleared away. Only a link is not worth keeping. */
static bool keep_if(Fd folder, const char *name, mode_t type)
{
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return false;
    if ((status.st_mode & S_IFMT) == type)
        return true;
    if (S_ISLNK(status.st_mode))
        (void)unlinkat(folder, name, 0);
    else
        g_free(rename_aside(folder, name));
    return false;
}

static bool make_in(Fd folder, const char *name, mode_t type)
{
    return keep_if(folder, name, type) ||
           (type == S_IFDIR ? mkdirat(folder, name, 0700)
                            : mknodat(folder, name, S_IFREG | 0600, 0)) == 0;
}

const char *beneath_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* Opens the folder that holds @path, or returns -1 with errno. With @make, folders on the way are
 * made usable, or created in place of whatever is there. */
static Fd open_parent(Fd top, const char *path, bool make)
{
    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    Fd folder = fcntl(top, F_DUPFD_CLOEXEC, 0);
    for (char **name = names; folder >= 0; name++) {
        if (make)
            unlock(folder);
        if (!name[0] || !name[1])
            break;
        g_auto(Fd) parent = folder;
        if (make)
            (void)make_in(parent, *name, S_IFDIR);
        folder = openat(parent, *name, OPEN_PLACE | O_DIRECTORY);
    }
    return folder;
}

char *beneath_set_aside(Fd top, const char *path)
{
    g_auto(Fd) folder = open_parent(top, path, false);
    if (folder < 0)
        return NULL;
    mode_t mode = unlock(folder);
    char *aside = rename_aside(folder, beneath_name(path));
    if (aside && (mode & S_IRWXU) != S_IRWXU) {
        g_autofree char *name = name_of(folder);
        (void)chmod(name, mode);
    }
    return aside;
}

bool beneath_make(Fd top, const char *path, bool folder)
{
    g_auto(Fd) parent = open_parent(top, path, true);
    return parent >= 0 && make_in(parent, beneath_name(path), folder ? S_IFDIR : S_IFREG);
}

GBytes *beneath_read(Fd top, const char *path, size_t limit)
{
    g_auto(Fd) folder = open_parent(top, path, false);
    g_auto(Fd) file = openat(folder, beneath_name(path), OPEN_PLACE);
    struct stat status;
    if (fstat(file, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    g_autofree char *name = name_of(file);
    size_t size = 0;
    char *bytes = file_read(name, limit, &size, NULL);
    return bytes ? g_bytes_new_take(bytes, size) : NULL;
}

bool beneath_write(Fd top, const char *path, GBytes *bytes, mode_t mode)
{
    g_auto(Fd) folder = open_parent(top, path, true);
    g_autofree char *draft = g_strdup_printf(".pulsar-%08x", g_random_int());
    g_auto(Fd) file = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    (void)keep_if(folder, beneath_name(path), S_IFREG);
    if (fd_write_all(file, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes)) &&
        fchmod(file, mode) == 0 && renameat(folder, draft, folder, beneath_name(path)) == 0)
        return true;
    int cause = errno;
    (void)unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

void beneath_remove(Fd top, const char *path)
{
    g_auto(Fd) folder = open_parent(top, path, false);
    if (unlinkat(folder, beneath_name(path), 0) < 0)
        (void)unlinkat(folder, beneath_name(path), AT_REMOVEDIR);
}
