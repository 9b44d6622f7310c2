#pragma once

#include <glib.h>
#include <stdbool.h>

/* A descriptor that closes itself: `g_auto(Fd) fd = -1`. GLib 2.74 has no g_autofd. */
typedef int Fd;
void fd_close(Fd fd);
G_DEFINE_AUTO_CLEANUP_FREE_FUNC(Fd, fd_close, -1)

/* False, with errno, unless all of it was written. */
bool fd_write_all(Fd fd, const void *bytes, size_t size);

/* Opens a regular file to read. A FIFO or device in its place is an error and is never opened. */
int file_open(const char *path, GError **error);

/* All of a regular file, with a NUL added. One over @limit bytes is an error. @size may be NULL.
 * A missing file is PULSAR_ERROR_NOT_FOUND. */
char *file_read(const char *path, size_t limit, size_t *size, GError **error);

/* Replaces @path atomically, even if it is a symlink. */
bool file_replace(const char *path, const char *contents, int mode, GError **error);

/* The same for a file of the user's, making its folders (0700). A symlink is written through, so
 * that files kept in a dotfiles repository stay there. @mode is for a new file. */
bool file_write(const char *path, const char *contents, int mode, GError **error);

/* One that is not there is no error. */
bool file_remove(const char *path, GError **error);

/* Serialises read-modify-write of @path among processes until the result is closed. */
int file_lock(const char *path, GError **error);
