#pragma once

/* The Flatpaks installed for the system and for this user, read from their folders. */

#include "base/json.h"

/* Raw {apps, runtimes}, each [{id, branch, version, origin, commit, installation}]; an app also
 * has its runtime. */
json_t *flatpak_collect(void);

void flatpak_render(GString *out, const json_t *flatpak);
