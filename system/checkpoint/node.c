#include "system/checkpoint/node.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/error.h"

#define ATTRIBUTES_TYPE "a(ayay)"
#define NANOSECONDS 1000000000

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static GPtrArray *attribute_names(const char *access)
{
    char list[XATTR_LIST_MAX];
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    /* The kernel allocates as much as it is offered room for, and most files have none. */
    ssize_t size = llistxattr(access, NULL, 0) > 0 ? llistxattr(access, list, sizeof list) : 0;
    for (const char *name = list; name < list + MAX(size, 0); name += strlen(name) + 1)
        g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_name);
    return names;
}

static GVariant *read_attributes(const char *access)
{
    g_autoptr(GPtrArray) names = attribute_names(access);
    GVariantBuilder all = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE(ATTRIBUTES_TYPE));
    for (size_t i = 0; i < names->len; i++) {
        char value[XATTR_SIZE_MAX];
        ssize_t size = lgetxattr(access, names->pdata[i], value, sizeof value);
        if (size >= 0)
            g_variant_builder_add(
                &all, "(^ay@ay)", names->pdata[i],
                g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, value, (size_t)size, 1));
    }
    return g_variant_ref_sink(g_variant_builder_end(&all));
}

Node *node_read(const char *path, const char *access, const struct stat *status)
{
    char *target = S_ISLNK(status->st_mode) ? g_file_read_link(access, NULL) : NULL;
    Node *node = g_new(Node, 1);
    *node = (Node){
        .path = g_strdup(path),
        .mode = status->st_mode,
        .uid = status->st_uid,
        .gid = status->st_gid,
        .modified = CLAMP(status->st_mtim.tv_sec, 0, INT64_MAX / NANOSECONDS - 1) * NANOSECONDS +
                    status->st_mtim.tv_nsec,
        .device = status->st_rdev,
        .size = S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0,
        .target = target ? target : g_strdup(""),
        .attributes = read_attributes(access),
    };
    return node;
}

void node_free(Node *node)
{
    g_free(node->path);
    g_free(node->target);
    g_variant_unref(node->attributes);
    g_free(node);
}

GVariant *node_pack(const Node *node)
{
    return g_variant_new("(^ayuuuxttt^ay@" ATTRIBUTES_TYPE ")", node->path, node->mode, node->uid,
                         node->gid, node->modified, node->device, node->offset, node->size,
                         node->target, node->attributes);
}

Node *node_unpack(GVariant *packed)
{
    Node *node = g_new(Node, 1);
    g_variant_get(packed, "(^ayuuuxttt^ay@" ATTRIBUTES_TYPE ")", &node->path, &node->mode,
                  &node->uid, &node->gid, &node->modified, &node->device, &node->offset,
                  &node->size, &node->target, &node->attributes);
    return node;
}

static bool same_attributes(GVariant *left, GVariant *right)
{
    size_t size = g_variant_get_size(left);
    return size == g_variant_get_size(right) &&
           (size == 0 || memcmp(g_variant_get_data(left), g_variant_get_data(right), size) == 0);
}

Differences node_compare(const Node *saved, const Node *live)
{
    if ((saved->mode ^ live->mode) & S_IFMT)
        return DIFFERS_TYPE;
    return (saved->size != live->size || saved->device != live->device ? DIFFERS_CONTENT : 0) |
           (!g_str_equal(saved->target, live->target) ? DIFFERS_TARGET : 0) |
           (saved->mode != live->mode ? DIFFERS_MODE : 0) |
           (saved->uid != live->uid || saved->gid != live->gid ? DIFFERS_OWNER : 0) |
           (!same_attributes(saved->attributes, live->attributes) ? DIFFERS_ATTRIBUTES : 0);
}

static bool apply_attributes(const Node *node, const char *access, GError **error)
{
    /* A new file inherits its folder's default ACL. A security label can only be replaced. */
    g_autoptr(GPtrArray) present = attribute_names(access);
    for (size_t i = 0; i < present->len; i++)
        (void)lremovexattr(access, present->pdata[i]);

    /* Backwards, so that "user." comes before an ACL that may take away the right to set it. */
    for (size_t i = g_variant_n_children(node->attributes); i-- > 0;) {
        const char *name = NULL;
        g_autoptr(GVariant) value = NULL;
        g_variant_get_child(node->attributes, i, "(^&ay@ay)", &name, &value);
        /* A user may set neither a capability nor, where no security module runs, a label. */
        if (lsetxattr(access, name, g_variant_get_data(value), g_variant_get_size(value), 0) < 0 &&
            (errno != EPERM || geteuid() == 0 || !g_str_has_prefix(name, "security.")))
            return fail_errno(error, errno, "cannot set its attribute %s", name);
    }
    return true;
}

bool node_apply(const Node *node, const char *access, GError **error)
{
    /* In this order, since a new owner clears set-ID bits and capabilities. */
    mode_t mode = node->mode & ALLPERMS;
    if (lchown(access, node->uid, node->gid) < 0) {
        if (errno != EPERM || geteuid() == 0)
            return fail_errno(error, errno, "cannot set its owner");
        /* A user cannot give a file away, and is better off owning it than without it. But it
         * must not lend that user's rights to whoever runs it. */
        mode &= ~(mode_t)(S_ISUID | S_ISGID);
    }
    if (!apply_attributes(node, access, error))
        return false;
    if (!S_ISLNK(node->mode) && fchmodat(AT_FDCWD, access, mode, AT_SYMLINK_NOFOLLOW) < 0)
        return fail_errno(error, errno, "cannot set its mode");

    const struct timespec times[] = {
        {.tv_nsec = UTIME_OMIT},
        {node->modified / NANOSECONDS, node->modified % NANOSECONDS},
    };
    (void)utimensat(AT_FDCWD, access, times, AT_SYMLINK_NOFOLLOW);
    return true;
}
