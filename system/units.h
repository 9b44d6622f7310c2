#pragma once

/* The failed units of the system and of this user, and what they logged. */

#include "base/json.h"

/* Raw {failed: [{name, scope: "system"|"user", description}], notes}. */
json_t *units_collect(void);

/* Raw {lines: [{time, unit, priority, message}], notes}: the last @most warnings and errors of
 * this boot from or about the failed @units, oldest first. */
json_t *units_collect_warnings(const json_t *units, int most);

void units_render(GString *out, const json_t *units, const json_t *warnings);
