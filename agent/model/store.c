#include "agent/model/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "agent/model/gguf.h"
#include "base/error.h"
#include "base/file.h"
#include "base/run.h"
#include "system/files.h"

#define REMOVAL_TIMEOUT_MS (10 * 60 * 1000)
#define MARK ".pulsar"
#define PROGRESS_INTERVAL (G_USEC_PER_SEC / 4)

typedef struct {
    Fd fd;
    GChecksum *checksum;
    int64_t size;
    int64_t done;
    int64_t shown; /* when progress last was */
} Transfer;

char *store_folder(void)
{
    return g_build_filename(g_get_user_data_dir(), "pulsar", "models", NULL);
}

static char *folder_of(const HubName *name)
{
    g_auto(GStrv) words = g_strsplit(name->repository, "/", 2);
    g_autofree char *joined = g_strjoin("--", words[0], words[1], name->variant, NULL);
    g_autofree char *lower = g_ascii_strdown(joined, -1);
    g_autofree char *store = store_folder();
    return g_build_filename(store, lower, NULL);
}

static bool remove_tree(const char *path, GError **error)
{
    const char *argv[] = {"rm", "-rf", "--", path, NULL};
    g_autofree char *output = run_capture(argv, REMOVAL_TIMEOUT_MS, NULL, error);
    return output;
}

/* Marked as Pulsar's own. */
static bool make_folder(const char *folder, GError **error)
{
    g_autofree char *mark = g_build_filename(folder, MARK, NULL);
    return file_write(mark, "", 0644, error);
}

static char *find_whole(const char *folder)
{
    g_autoptr(GDir) files = g_dir_open(folder, 0, NULL);
    for (const char *name; files && (name = g_dir_read_name(files));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        if (gguf_is_named(name))
            return gguf_check(path, NULL);
    }
    return NULL;
}

static void count(Transfer *transfer, const char *bytes, size_t size)
{
    g_checksum_update(transfer->checksum, (const guchar *)bytes, (gssize)size);
    transfer->done += (int64_t)size;

    int64_t now = g_get_monotonic_time();
    if (now - transfer->shown < PROGRESS_INTERVAL || !isatty(STDERR_FILENO))
        return;
    transfer->shown = now;
    g_autofree char *done = g_format_size((guint64)transfer->done);
    g_autofree char *all = g_format_size((guint64)transfer->size);
    (void)fprintf(stderr, "\r%3.0f%%  %s of %s\033[K",
                  100.0 * (double)transfer->done / (double)transfer->size, done, all);
}

static bool append(const char *bytes, size_t size, void *data, GError **error)
{
    Transfer *transfer = data;
    if ((int64_t)size > transfer->size - transfer->done)
        return fail(error, PULSAR_ERROR_INVALID, "it is longer than was listed");
    count(transfer, bytes, size);
    return fd_write_all(transfer->fd, bytes, size) || fail_errno(error, errno, "cannot store it");
}

/* PULSAR_ERROR_INVALID means that what has been stored is of no use. */
static bool complete(const json_t *file, int fd, GError **error)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    Transfer transfer = {fd, checksum, json_get_int(file, "size")};
    char block[65536];
    for (ssize_t size; (size = read(fd, block, sizeof block)) > 0;)
        count(&transfer, block, (size_t)size);

    bool arrived = transfer.done >= transfer.size ||
                   hub_get(json_get_text(file, "url"), transfer.done, append, &transfer, error);
    if (transfer.shown)
        (void)fputs("\r\033[K", stderr);
    if (!arrived)
        return false;
    if (!g_str_equal(g_checksum_get_string(checksum), json_get_text(file, "sha256")))
        return fail(error, PULSAR_ERROR_INVALID, "its SHA-256 is not the one that was listed");
    return fsync(fd) == 0 || fail_errno(error, errno, "cannot store it");
}

static char *partial_path(const char *partial, const json_t *file)
{
    return g_build_filename(partial, json_get_text(file, "sha256"), NULL);
}

static bool download(const json_t *file, const char *partial, GError **error)
{
    g_autofree char *path = partial_path(partial, file);
    g_auto(Fd) fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (fd < 0)
        return fail_errno(error, errno, "cannot create %s", path);

    g_autoptr(GError) cause = NULL;
    if (complete(file, fd, &cause))
        return true;
    bool is_spoilt = g_error_matches(cause, PULSAR_ERROR, PULSAR_ERROR_INVALID);
    if (is_spoilt)
        (void)unlink(path);
    return fail(error, PULSAR_ERROR_FAILED, "cannot download %s: %s; the same command %s",
                json_get_text(file, "path"), cause->message,
                is_spoilt ? "starts it afresh" : "goes on from there");
}

static bool check_room(const json_t *files, const char *partial, GError **error)
{
    double needed = 0;
    json_each (file, files) {
        g_autofree char *path = partial_path(partial, file);
        struct stat status;
        needed += (double)(json_get_int(file, "size") - (stat(path, &status) ? 0 : status.st_size));
    }
    struct statvfs disk;
    if (statvfs(partial, &disk) < 0 || needed <= (double)disk.f_bavail * (double)disk.f_frsize)
        return true;
    g_autofree char *store = store_folder();
    return fail(error, PULSAR_ERROR_FAILED, "the model needs %.1f GB, and %s has room for %.1f GB",
                needed / 1e9, store, (double)disk.f_bavail * (double)disk.f_frsize / 1e9);
}

static bool publish(const json_t *files, const char *partial, const char *folder, GError **error)
{
    g_autofree char *whole = g_build_filename(partial, "whole", NULL);
    if (!make_folder(whole, error))
        return false;
    json_each (file, files) {
        g_autofree char *from = partial_path(partial, file);
        g_autofree char *name = g_path_get_basename(json_get_text(file, "path"));
        g_autofree char *to = g_build_filename(whole, name, NULL);
        if (rename(from, to) < 0)
            return fail_errno(error, errno, "cannot create %s", to);
    }
    return remove_tree(folder, error) &&
           (rename(whole, folder) == 0 || fail_errno(error, errno, "cannot create %s", folder)) &&
           remove_tree(partial, error);
}

static bool download_all(const HubName *name, const char *folder, Say say, GError **error)
{
    g_autoptr(json_t) files = hub_resolve(name, error);
    g_autofree char *partial = g_strconcat(folder, ".partial", NULL);
    if (!files || !make_folder(partial, error) || !check_room(files, partial, error))
        return false;

    json_each (file, files) {
        g_autofree char *size = g_format_size((guint64)json_get_int(file, "size"));
        say("Downloading %s (%s) from %s", json_get_text(file, "path"), size, name->repository);
        (void)fflush(stdout);
        if (!download(file, partial, error))
            return false;
    }
    return publish(files, partial, folder, error);
}

char *store_fetch(const HubName *name, Say say, GError **error)
{
    g_autofree char *folder = folder_of(name);
    g_auto(Fd) lock = file_lock(folder, error);
    if (lock < 0)
        return NULL;
    char *found = find_whole(folder);
    if (found || !download_all(name, folder, say, error))
        return found;
    found = find_whole(folder);
    if (!found)
        fail(error, PULSAR_ERROR_INVALID, "what %s holds is not a GGUF model", name->repository);
    return found;
}

char **store_downloads(void)
{
    /* The user may keep other models there, or have linked or mounted a disk. */
    g_autofree char *store = store_folder();
    g_auto(GStrv) names = files_list(store);
    g_autoptr(GStrvBuilder) downloads = g_strv_builder_new();
    for (char **name = names; *name; name++) {
        g_autofree char *path = g_build_filename(store, *name, NULL);
        g_autofree char *mark = g_build_filename(path, MARK, NULL);
        if (g_file_test(mark, G_FILE_TEST_EXISTS))
            g_strv_builder_add(downloads, path);
    }
    return g_strv_builder_end(downloads);
}

bool store_purge(GError **error)
{
    g_auto(GStrv) downloads = store_downloads();
    for (char **path = downloads; *path; path++)
        if (!remove_tree(*path, error))
            return false;
    g_autofree char *store = store_folder();
    (void)rmdir(store);
    return true;
}
