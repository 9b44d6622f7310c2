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
    g_autofree char *whole = g_build_filename(saving->base, file->path, NULL);
    if (only && !g_hash_table_contains(only, whole))
        return true;
    g_autoptr(Node) node = node_read(file->path, file->access, file->status);
    if (node->size == 0)
        return store_add(saving->draft, saving->area, node, -1, error);

    g_auto(Fd) fd = open(file->access, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd >= 0)
        return store_check_room(saving->draft, whole, node->size, error) &&
               store_add(saving->draft, saving->area, node, fd, error);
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
        if (!area_walk(area, request->user, request->linked,
                       &(AreaVisitor){save_node, note_skipped, &saving}, error))
            return NULL;
    }

    g_autofree char *note = request->note ? g_utf8_make_valid(request->note, -1) : NULL;
    g_autoptr(json_t) about = json_pack("{s:s?, s:b, s:O?}", "note", note, "partial",
                                        request->only != NULL, "deployment", request->deployment);
    return store_commit(draft, about, request->user, error);
}
