#pragma once

/* The answer of `pulsar agent`. */

#include "base/json.h"
#include "base/settings.h"

/* Raw {agents: [{name, label, installed, source, path, default}], default, sandbox, guard,
 * model}. */
json_t *agent_status_collect(const Settings *settings);

void agent_status_render(GString *out, const json_t *status);

/* Only the agents. */
void agent_status_render_list(GString *out, const json_t *status);
