#pragma once

/* The folders in which a search found no sign of a repository, by inode and time of change. Adding
 * a name to a folder moves that time, and no sandbox can set it. So what is known of a folder holds
 * wherever it is moved, for as long as the time stays. Threads may share one. */

#include <glib.h>
#include <stdbool.h>
#include <sys/stat.h>

typedef struct Cleared Cleared;

/* Those kept in the project's @state folder; if that is NULL, none are kept. */
Cleared *cleared_open(const char *state);

/* Keeps the folders that were met, if enough of them are new, and frees @cleared. */
void cleared_close(Cleared *cleared);

bool cleared_has(Cleared *cleared, const struct stat *folder);

/* @folder is its status from before it was looked into. */
void cleared_add(Cleared *cleared, const struct stat *folder);
