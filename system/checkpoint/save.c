#include "system/checkpoint/save.h"

#include <errno.h>
#include <fcntl.h>

#include "base/error.h"
#include "base/file.h"

typedef struct {
    const SaveRequest *request;
    Draft *draft;
    Area area;
    char *base;
    GPtrArray *skipped;
} Saving;

static bool add_size(const AreaFile *file, void *data, G_GNUC_UNUSED GError **error)
{
    uint64_t *total = data;
    *total += S_ISREG(file->status->st_mode) ? (uint64_t)file->status->st_size : 0;
    return *total <= (uint64_t)SAVE_HOME_MOST_MB * 1000 * 1000;
}

static void pass_over(G_GNUC_UNUSED const char *path, G_GNUC_UNUSED int number,
                      G_GNUC_UNUSED void *data)
{
}

bool save_home_fits(const Account *user)
{
    uint64_t total = 0;
    const AreaVisitor visitor = {add_size, pass_over, &total};
    g_autoptr(GError) error = NULL;
    /* Any other failure comes again, with its message, when the files are saved. */
    return (area_walk(AREA_HOME, user, &visitor, &error) &&
            area_walk(AREA_BIN, user, &visitor, &error)) ||
           error;
}

static void note_skipped(const char *path, int number, void *data)
{
    Saving *saving = data;
    g_autofree char *whole = g_build_filename(saving->base, path, NULL);
    g_ptr_array_add(saving->skipped, g_strdup_printf("%s: %s", whole, g_strerror(number)));
}

static bool save_node(const AreaFile *file, void *data, GError **error)
{
    Saving *saving = data;
    GHashTable *only = saving->request->only;
    g_autofree char *whole = only ? g_build_filename(saving->base, file->path, NULL) : NULL;
    if (only && !g_hash_table_contains(only, whole))
        return true;
    g_autoptr(Node) node = node_read(file->path, file->access, file->status);
    if (node->size == 0)
        return store_add(saving->draft, saving->area, node, -1, error);

    g_auto(Fd) fd = open(file->access, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        return store_add(saving->draft, saving->area, node, fd, error);
    if (errno != ENOENT && only)
        return fail_errno(error, errno, "cannot save %s before overwriting it", whole);
    if (errno != ENOENT)
        note_skipped(node->path, errno, saving);
    return true;
}

char *save_checkpoint(const SaveRequest *request, GPtrArray *skipped, GError **error)
{
    g_autoptr(Draft) draft = store_begin(error);
    if (!draft)
        return NULL;
    for (Area area = 0; area < (request->user ? AREA_COUNT : AREA_HOME); area++) {
        g_autofree char *base = area_base(area, request->user);
        Saving saving = {request, draft, area, base, skipped};
        if (!area_walk(area, request->user, &(AreaVisitor){save_node, note_skipped, &saving},
                       error))
            return NULL;
    }

    g_autofree char *note = request->note ? g_utf8_make_valid(request->note, -1) : NULL;
    g_autoptr(json_t) about = json_pack("{s:s?, s:b, s:O?}", "note", note, "partial",
                                        request->only != NULL, "deployment", request->deployment);
    return store_commit(draft, about, request->user, error);
}
