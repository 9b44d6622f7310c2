#pragma once

/* Runs doctor checks and lays out what they found. */

#include "base/check.h"

/* The checks of @lists that @ids name, in the order of the lists; all where @ids is NULL or empty.
 * An unknown name is PULSAR_ERROR_USAGE. The array borrows its checks. */
GPtrArray *doctor_select(const Check *const *lists, const char *const *ids, GError **error);

/* Only those that every crash report can afford. */
GPtrArray *doctor_select_quick(const Check *const *lists);

/* The raw {checks: [{id, status, summary, detail}], ok}. */
json_t *doctor_run(const GPtrArray *checks, const Settings *settings);

void doctor_render(GString *out, const json_t *doctor);

extern const Check system_checks[];
