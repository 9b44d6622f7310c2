#pragma once

/* Whether a newer deployment is to be had. Asks the system's own remote; deploys nothing. */

#include "base/json.h"

/* Raw {available, staged, current, version, checksum}; the last two describe what is offered,
 * where that is known. NULL if it cannot tell. */
json_t *update_check(GError **error);

void update_render(GString *out, const json_t *update);
