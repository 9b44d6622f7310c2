#pragma once

#include <glib.h>
#include <stdbool.h>

/* Adds to @paths where this machine may have the file that a process with the mounts @mountinfo,
 * which may be NULL, called @path: behind a bind mount, as in a Flatpak, or in an overlay's layers,
 * as in a container. */
void mounts_translate(const char *mountinfo, const char *path, GPtrArray *paths);

/* Whether @mountinfo, which may be cut short, shows that @path led where it leads for us. */
bool mounts_are_ours(const char *mountinfo, const char *path);
