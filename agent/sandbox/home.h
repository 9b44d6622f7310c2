#pragma once

/* An agent's own home folder, which lasts from one session to the next. Nothing in it is trusted.
 */

#include "agent/sandbox/sandbox.h"

/* Mounts it, with the agent's settings and login copied in and its extensions read-only. When the
 * session ends, a renewed login is copied back. */
bool home_add(Sandbox *sandbox, GError **error);

/* Makes a place in it for each mount. Call it when all are listed. */
bool home_make_mount_points(Sandbox *sandbox, GError **error);
