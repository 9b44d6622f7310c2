#pragma once

/* What dpkg, rpm or pacman knows of an installed file. */

#include "base/json.h"

/* Raw {name, version, source, manager}, or NULL if no package owns @path. */
json_t *package_owning(const char *path);

/* Raw {NAME: {name, version, source}} for those of @names that are installed, or NULL. */
json_t *packages_named(const char *const *names);

/* The last install or upgrade of @package between two times, in microseconds, as raw
 * {name, action: "installed"|"upgraded"|"downgraded", version, previous, time}; else NULL. */
json_t *package_change(const json_t *package, int64_t from, int64_t until);

/* How to get its debug symbols on this distribution: "install libglib2.0-0-dbgsym". */
char *package_debug_remedy(const json_t *package);
