#pragma once

/* The one folder that a sandbox shows. Finding it runs no program. */

#include "agent/sandbox/path.h"

typedef struct {
    char *root;    /* the top of the checkout, else the folder itself; free of symlinks */
    char *git_dir; /* NULL outside a repository */
    char *id;      /* a file name that stands for @root */
    char *state;   /* its folder on the host, which no sandbox sees; not created here */
} Project;

/* The project that @folder lies in; NULL means the current folder. */
Project *project_find(const char *folder, GError **error);
void project_free(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_free)

/* Where the .git in @folder leads, or NULL if there is none. */
char *project_git_dir_of(const char *folder);

/* False, with the reason, if a sandbox cannot be built round it. */
bool project_check(const Project *project, GError **error);
