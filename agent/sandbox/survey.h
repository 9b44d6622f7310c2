#pragma once

/* Finds the paths in a project that git or an agent on the host would run things from. */

#include "agent/sandbox/marks.h"

/* Lists the mounts that keep them from changing, and git's settings for inside. @folder is where
 * the session starts. Returns how they are now. */
Marks *survey_project(Sandbox *sandbox, const char *folder, GError **error);
