#pragma once

/* Paths relative to @top, a folder that a sandbox has written. No symlink there is followed. */

#include "base/file.h"

/* The last part of @path. */
const char *beneath_name(const char *path);

/* Renames @path to NAME.from-sandbox, with a number if that is taken. Returns the new name, or NULL
 * with errno. */
char *beneath_set_aside(Fd top, const char *path);

/* Makes @path an empty file or folder, unless it is of that kind already. */
bool beneath_make(Fd top, const char *path, bool folder);

/* A regular file's bytes, or NULL. */
GBytes *beneath_read(Fd top, const char *path, size_t limit);

/* Replaces @path atomically with a file of @mode. */
bool beneath_write(Fd top, const char *path, GBytes *bytes, mode_t mode);

/* Removes a file, a link or an empty folder. */
void beneath_remove(Fd top, const char *path);
