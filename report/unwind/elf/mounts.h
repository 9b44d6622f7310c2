#pragma once

#include <glib.h>

/* Adds to @paths where this machine may have the file that a process with the mounts @mountinfo,
 * which may be NULL, called @path: behind a bind mount, as in a Flatpak, or in an overlay's layers,
 * as in a container. */
void mounts_translate(const char *mountinfo, const char *path, GPtrArray *paths);
