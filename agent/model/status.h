#pragma once

/* The answer of `pulsar agent model`, and its doctor check. */

#include "base/check.h"

/* Raw {enabled, state}, where the state is "off", "stopped", "loading", "ready" or "failed". Unless
 * it is off, also {problem, model, file, url, key_file, context, at_login, server, container,
 * accelerator, limits_origins}. */
json_t *model_status_collect(GError **error);

void model_status_render(GString *out, const json_t *status);

extern const Check model_checks[];
