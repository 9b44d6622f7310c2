#pragma once

/* Paths on the host. */

#include <glib.h>
#include <stdbool.h>

#include "base/paths.h"

#define USUAL_PATH "/usr/bin:/bin"

/* False, with the reason, if showing @path would show what every sandbox hides. */
bool path_check_showable(const char *path, GError **error);

/* @path without symlinks, as far as it exists. */
char *path_resolve(const char *path);

/* Whether a step of the absolute @path is in one of the @writable folders, which are free of
 * symlinks. A sandbox could then make it lead anywhere. */
bool path_is_exposed(const char *path, char *const *writable);

/* The first @name on PATH that is not exposed, or NULL. A virtual environment, direnv and npm all
 * put folders of the project there. */
char *path_find_program(const char *name, char *const *writable);

/* A map from paths, which it owns. A folder comes before all that is in it. */
GTree *path_tree_new(GDestroyNotify free_value);

// NOLINTBEGIN(bugprone-macro-parentheses): node is a declarator
#define path_tree_each(node, tree)                                                                 \
    for (GTreeNode *node = g_tree_node_first(tree); node; node = g_tree_node_next(node))
// NOLINTEND(bugprone-macro-parentheses)
