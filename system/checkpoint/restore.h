#pragma once

/* Putting files back. Each is made whole under another name and then takes its place in one step,
 * so a kill or a full disk leaves it either old or new. */

#include "system/checkpoint/diff.h"

/* Saves all that @changes would overwrite as a partial checkpoint, and reads that back into
 * @undo, which must outlive the restoring. It stays NULL where nothing would be overwritten. */
bool restore_save_first(const Checkpoint *checkpoint, const GPtrArray *changes, Checkpoint **undo,
                        GError **error);

/* Undoes one change, unless it is something that appeared. A folder that stands where a file was
 * is renamed, and its new path goes into @moved_to. */
bool restore_change(const Checkpoint *checkpoint, Change *change, char **moved_to, GError **error);
