#include "agent/sandbox/cleared.h"

#include <stdint.h>
#include <stdlib.h>
#include <time.h>

#include "base/file.h"

/* A sorted array of Stamp. Losing it costs only time. */
#define CLEARED_FILE "cleared-folders"
#define FILE_LIMIT ((size_t)256 * 1024 * 1024)
#define WORTH_KEEPING 256

/* Within one tick of a file system's clock, a second change would leave the same time. */
#define LONGEST_TICK_S 1

typedef struct {
    uint64_t inode;
    int64_t seconds;
    int64_t nanoseconds;
} Stamp;

struct Cleared {
    char *file;
    time_t settled; /* only a time before this can be relied on */
    Stamp *kept;
    size_t count;
    bool *met; /* for each that was kept */
    GMutex lock;
    GArray *added;
};

static Stamp stamp_of(const struct stat *folder)
{
    return (Stamp){folder->st_ino, folder->st_ctim.tv_sec, folder->st_ctim.tv_nsec};
}

static int compare_stamps(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(Stamp));
}

Cleared *cleared_open(const char *state)
{
    Cleared *cleared = g_new0(Cleared, 1);
    cleared->file = state ? g_build_filename(state, CLEARED_FILE, NULL) : NULL;
    cleared->settled = time(NULL) - LONGEST_TICK_S;
    size_t size = 0;
    cleared->kept = state ? (void *)file_read(cleared->file, FILE_LIMIT, &size, NULL) : NULL;
    cleared->count = cleared->kept ? size / sizeof(Stamp) : 0;
    cleared->met = g_new0(bool, cleared->count);
    cleared->added = g_array_new(false, false, sizeof(Stamp));
    g_mutex_init(&cleared->lock);
    return cleared;
}

static void keep(const Cleared *cleared)
{
    GArray *all = cleared->added;
    for (size_t i = 0; i < cleared->count; i++)
        if (cleared->met[i])
            g_array_append_val(all, cleared->kept[i]);
    g_array_sort(all, compare_stamps);
    (void)g_file_set_contents_full(cleared->file, all->data, (gssize)(all->len * sizeof(Stamp)),
                                   G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

void cleared_close(Cleared *cleared)
{
    if (cleared->file && cleared->added->len >= WORTH_KEEPING)
        keep(cleared);
    g_mutex_clear(&cleared->lock);
    g_array_unref(cleared->added);
    g_free(cleared->met);
    g_free(cleared->kept);
    g_free(cleared->file);
    g_free(cleared);
}

bool cleared_has(Cleared *cleared, const struct stat *folder)
{
    const Stamp stamp = stamp_of(folder);
    const Stamp *found = cleared->count ? bsearch(&stamp, cleared->kept, cleared->count,
                                                  sizeof stamp, compare_stamps)
                                        : NULL;
    if (found)
        cleared->met[found - cleared->kept] = true;
    return found;
}

void cleared_add(Cleared *cleared, const struct stat *folder)
{
    const Stamp stamp = stamp_of(folder);
    if (stamp.seconds >= cleared->settled)
        return;
    g_mutex_lock(&cleared->lock);
    g_array_append_val(cleared->added, stamp);
    g_mutex_unlock(&cleared->lock);
}
