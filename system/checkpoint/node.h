#pragma once

/* One file, folder or link of a checkpoint: all of it but a file's contents. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Path, mode, owner, group, modification time, device, offset, size, link target, attributes. */
#define NODE_TYPE "(ayuuuxtttaya(ayay))"

typedef struct {
    char *path; /* relative to its area */
    uint32_t mode;
    uint32_t uid;
    uint32_t gid;
    int64_t modified; /* nanoseconds */
    uint64_t device;
    uint64_t offset; /* of its contents in the checkpoint's data */
    uint64_t size;
    char *target;         /* of a symbolic link; else empty */
    GVariant *attributes; /* extended ones, by name. ACLs and SELinux labels are among them. */
} Node;

typedef enum {
    DIFFERS_TYPE = 1 << 0,
    DIFFERS_CONTENT = 1 << 1,
    DIFFERS_TARGET = 1 << 2,
    DIFFERS_MODE = 1 << 3,
    DIFFERS_OWNER = 1 << 4,
    DIFFERS_ATTRIBUTES = 1 << 5,
} Differences;

/* Describes the file that @access opens, as @path. Links are not followed. */
Node *node_read(const char *path, const char *access, const struct stat *status);

void node_free(Node *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Node, node_free)

GVariant *node_pack(const Node *node);
Node *node_unpack(GVariant *packed);

/* Of contents it compares only the size. */
Differences node_compare(const Node *saved, const Node *live);

/* Gives the file that @access opens the owner, attributes and mode of @node. */
bool node_apply(const Node *node, const char *access, GError **error);
