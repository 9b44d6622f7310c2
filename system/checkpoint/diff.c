#include "system/checkpoint/diff.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"

#define VERB_WIDTH 10

typedef struct {
    const Checkpoint *checkpoint;
    Area area;
    const char *base;
    GHashTable *unseen; /* saved nodes by path */
    GPtrArray *changes;
} Comparing;

static void change_free(void *data)
{
    Change *change = data;
    g_free(change->path);
    g_free(change);
}

static void add_change(Comparing *comparing, const Node *node, Change change)
{
    change.area = comparing->area;
    change.path = g_build_filename(comparing->base, node->path, NULL);
    change.is_folder = S_ISDIR(node->mode);
    g_ptr_array_add(comparing->changes, g_memdup2(&change, sizeof change));
}

static bool has_contents(int fd, const char *contents, uint64_t size)
{
    char block[65536];
    while (size > 0) {
        ssize_t count = read(fd, block, MIN(size, sizeof block));
        if (count <= 0 || memcmp(block, contents, (size_t)count) != 0)
            return false;
        contents += count;
        size -= (uint64_t)count;
    }
    return true;
}

static bool compare_node(const AreaFile *file, void *data, G_GNUC_UNUSED GError **error)
{
    g_autoptr(Node) live = node_read(file->path, file->access, file->status);
    Comparing *comparing = data;
    const Node *saved = g_hash_table_lookup(comparing->unseen, live->path);
    if (!saved) {
        if (!json_get_bool(comparing->checkpoint->about, "partial"))
            add_change(comparing, live, (Change){CHANGE_APPEARED});
        return true;
    }
    g_hash_table_remove(comparing->unseen, live->path);

    Change change = {CHANGE_CHANGED, .saved = saved, .differences = node_compare(saved, live)};
    if (live->size > 0) {
        g_auto(Fd) fd =
            open(file->access, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        change.unreadable = fd < 0;
        if (fd >= 0 && !(change.differences & (DIFFERS_TYPE | DIFFERS_CONTENT)) &&
            !has_contents(fd, checkpoint_contents(comparing->checkpoint, saved), saved->size))
            change.differences |= DIFFERS_CONTENT;
    }
    if (change.differences || change.unreadable)
        add_change(comparing, live, change);
    return true;
}

static gboolean lies_beneath(void *path, G_GNUC_UNUSED void *node, void *folder)
{
    return path_is_within(path, folder);
}

/* What cannot be seen has not vanished, but neither is it known to be the same. */
static void note_unreadable(const char *path, G_GNUC_UNUSED int number, void *data)
{
    Comparing *comparing = data;
    if (g_hash_table_foreach_remove(comparing->unseen, lies_beneath, (char *)path) == 0)
        return;
    GPtrArray *changes = comparing->changes;
    Change *last = changes->len ? changes->pdata[changes->len - 1] : NULL;
    if (last && last->area == comparing->area && last->saved &&
        g_str_equal(last->saved->path, path))
        last->hides = true;
    else
        add_change(comparing, &(Node){.path = (char *)path},
                   (Change){CHANGE_CHANGED, .unreadable = true});
}

static bool diff_area(const Checkpoint *checkpoint, Area area, GPtrArray *changes, GError **error)
{
    const GPtrArray *saved = checkpoint->nodes[area];
    g_autoptr(GHashTable) unseen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < saved->len; i++)
        g_hash_table_insert(unseen, ((Node *)saved->pdata[i])->path, saved->pdata[i]);

    g_autofree char *base = area_base(area, checkpoint->user);
    Comparing comparing = {checkpoint, area, base, unseen, changes};
    if (!area_walk(area, checkpoint->user, checkpoint->linked,
                   &(AreaVisitor){compare_node, note_unreadable, &comparing}, error))
        return false;
    for (size_t i = 0; i < saved->len; i++) {
        const Node *node = saved->pdata[i];
        if (g_hash_table_contains(unseen, node->path))
            add_change(&comparing, node, (Change){CHANGE_VANISHED, .saved = node});
    }
    return true;
}

static int by_path(const void *left, const void *right)
{
    return strcmp((*(Change *const *)left)->path, (*(Change *const *)right)->path);
}

GPtrArray *diff_checkpoint(const Checkpoint *checkpoint, GError **error)
{
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(change_free);
    for (Area area = 0; area < checkpoint_areas(checkpoint); area++)
        if (!diff_area(checkpoint, area, changes, error))
            return NULL;
    g_ptr_array_sort(changes, by_path);
    return g_steal_pointer(&changes);
}

static json_t *describe_differences(const Change *change)
{
    static const char *const names[] = {"type", "content", "target", "mode", "owner", "attributes"};
    json_t *what = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (change->differences & (1U << i))
            json_array_append_new(what, json_string(names[i]));
    if (change->unreadable || change->hides)
        json_array_append_new(what, json_string("unreadable"));
    return what;
}

json_t *diff_describe(const GPtrArray *changes)
{
    static const char *const lists[] = {
        [CHANGE_CHANGED] = "changed",
        [CHANGE_VANISHED] = "vanished",
        [CHANGE_APPEARED] = "appeared",
    };
    json_t *diff = json_pack("{s:[], s:[], s:[]}", lists[0], lists[1], lists[2]);
    for (size_t i = 0; i < changes->len; i++) {
        const Change *change = changes->pdata[i];
        json_t *item = json_pack("{s:o}", "path",
                                 json_format("%s%s", change->path, change->is_folder ? "/" : ""));
        if (change->kind == CHANGE_CHANGED)
            json_object_set_new(item, "what", describe_differences(change));
        json_array_append_new(json_object_get(diff, lists[change->kind]), item);
    }
    return diff;
}

void diff_render_list(GString *out, const json_t *diff, const char *name, const char *verb)
{
    json_each (item, json_object_get(diff, name)) {
        g_string_append_printf(out, "%-*s", VERB_WIDTH, verb);
        text_append_inline(out, json_get_text(item, "path"), SIZE_MAX);
        json_each (what, json_object_get(item, "what"))
            g_string_append_printf(out, "%s%s", what_index ? ", " : " (", json_string_value(what));
        g_string_append(out, json_object_get(item, "what") ? ")\n" : "\n");
    }
}
