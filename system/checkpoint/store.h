#pragma once

/* Checkpoints on disk. docs/checkpoints.md gives the format. */

#include "base/json.h"
#include "system/checkpoint/area.h"

#define STORE_FOLDER "/var/lib/pulsar/checkpoints"
#define STORE_FORMAT 1

typedef struct {
    char *id;
    json_t *about;
    Account *user;                /* whose settings it holds, or NULL */
    GPtrArray *nodes[AREA_COUNT]; /* each folder before what is in it */
    char **linked;                /* the paths that make up AREA_LINKED */
    GMappedFile *data;
} Checkpoint;

/* Holds the store for this process until the result is closed, and clears away what a killed one
 * left. Whatever writes needs it; a checkpoint appears and goes in one step. */
int store_lock(GError **error);

/* The IDs, oldest first. */
char **store_ids(void);

/* Only the description: {format, time, note, partial, user, files, bytes, deployment}. */
json_t *store_about(const char *id, GError **error);

/* Reads and verifies all of it. */
Checkpoint *store_load(const char *id, GError **error);

void checkpoint_free(Checkpoint *checkpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Checkpoint, checkpoint_free)

const char *checkpoint_contents(const Checkpoint *checkpoint, const Node *node);

/* The areas that it covers are those below this. */
Area checkpoint_areas(const Checkpoint *checkpoint);

bool store_remove(const char *id, GError **error);

/* A checkpoint being written. Nothing of it stays unless it is committed. */
typedef struct Draft Draft;

Draft *store_begin(GError **error);

/* Refuses a file that cannot fit, rather than filling the disk with it first. */
bool store_check_room(const Draft *draft, const char *path, uint64_t size, GError **error);

/* Adds @node, with the contents of @fd unless that is negative. */
bool store_add(Draft *draft, Area area, Node *node, int fd, GError **error);

/* Adds the counts and checksums to @about, and returns the new ID. */
char *store_commit(Draft *draft, json_t *about, const Account *user, GError **error);

void store_abandon(Draft *draft);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Draft, store_abandon)
