#pragma once

/* Finds everything in a project that git would take for a repository. */

#include "agent/sandbox/path.h"

typedef struct {
    /* Absolute and sorted: whatever is called .git, and each folder that is laid out like one. */
    GPtrArray *found;
    GPtrArray *links; /* the symlinks in those, which git would write through */
    GArray *unlocked;
} Search;

/* Searches @top, though not for links deep in the objects of @git_dir (or NULL). Folders that their
 * owner may not enter could hide something, so they are opened up until the result is freed. In
 * the project's @state folder (or NULL) it keeps what makes the next search quicker. */
Search *search_new(const char *top, const char *git_dir, const char *state, GError **error);
void search_free(Search *search);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Search, search_free)

bool search_is_dot_git(const char *path);
