#pragma once

/* Finds everything in a project that git would take for a repository. */

#include "agent/sandbox/path.h"

typedef struct {
    /* Absolute and sorted: whatever is called .git, and each folder that is laid out like one. */
    GPtrArray *found;
    GArray *unlocked;
} Walk;

/* Walks @top, but not the objects of @git_dir (or NULL). Folders that their owner may not enter could hide one, so they
 * are opened up until the result is freed. */
Walk *walk_new(const char *top, const char *git_dir, GError **error);
void walk_free(Walk *walk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Walk, walk_free)

bool walk_is_dot_git(const char *path);
