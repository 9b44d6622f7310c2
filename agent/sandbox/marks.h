#pragma once

/* What the paths that the host runs things from were like before a session, and the sweep that sets
 * aside those that differ after it. */

#include "agent/sandbox/sandbox.h"

/* The values are stored. */
typedef enum {
    MARK_ABSENT = 'a',     /* the path is missing; @detail, at or beneath it, must stay so */
    MARK_FOLDER = 'f',     /* on the way to something held */
    MARK_LINK = 'l',       /* a symlink to @detail */
    MARK_HELD = 'h',       /* mounted read-only */
    MARK_GIT_CONFIG = 'c', /* the same, and put back if it was replaced */
} MarkKind;

typedef struct Marks Marks;

Marks *marks_new(const char *root);
void marks_free(Marks *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Marks, marks_free)

/* Notes @path as it is now, unless it has a mark. */
void marks_add(Marks *marks, MarkKind kind, const char *path, const char *detail);

/* Notes something that a search found. If it is @held, other marks cover its parts. */
void marks_add_repository(Marks *marks, const char *path, bool held);

/* Notes a symlink that a search found. */
void marks_add_link(Marks *marks, const char *path);

/* Adds those of @later for other paths; not what its search found, which a sandbox may have made.
 */
void marks_merge(Marks *marks, const Marks *later);

const char *marks_root(const Marks *marks);

bool marks_save(const Marks *marks, const char *file, GError **error);
Marks *marks_load(const char *file, GError **error);

/* Renames what is new or changed to NAME.from-sandbox, and says so. It goes on after an error.
 * It runs no program from the @writable folders. @state is the project's folder of records. */
bool marks_sweep(const Marks *marks, const char *state, char *const *writable, SandboxSay say,
                 GError **error);

/* The files and the folder in a git directory that make git run things. Ended by NULL. */
extern const char *const git_dir_parts[];
