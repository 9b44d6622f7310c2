#pragma once

/* The one folder that a sandbox shows. Finding it runs no program. */

#include <glib.h>
#include <stdbool.h>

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

/* False, with the reason, if a sandbox cannot be built round it. */
bool project_check(const Project *project, GError **error);

/* False, with the reason, if showing @path would show what every sandbox hides. */
bool path_check_showable(const char *path, GError **error);

/* Whether @path is @folder or lies beneath it. Both are absolute and canonical. */
bool path_is_within(const char *path, const char *folder);

/* @path without symlinks, as far as it exists. */
char *path_resolve(const char *path);
