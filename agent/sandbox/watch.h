#pragma once

/* Keeps a project's marks on disk while any session runs in it, so that the sweep happens even if
 * Pulsar is killed. Sessions that overlap share the marks of the first. */

#include "agent/sandbox/sandbox.h"

/* Sweeps up after killed sessions, and after live ones round @folder, so that project_find() meets
 * nothing that a sandbox has planted. False if a project round @folder could not be swept. */
bool watch_recover(const char *folder, SandboxSay say, GError **error);

typedef struct Watch Watch;

/* Surveys the project of @sandbox, which starts in @folder. */
Watch *watch_begin(Sandbox *sandbox, const char *folder, GError **error);

/* Sweeps, and frees @watch. After a failure, the next start tries again. */
bool watch_end(Watch *watch, GError **error);
