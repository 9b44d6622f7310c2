#pragma once

/* The coding agents that Pulsar can start. */

#include "base/check.h"

typedef struct {
    char *name;  /* as typed: "claude" */
    char *label; /* as shown: "Claude Code" */
    char *path;  /* of its executable, or NULL if it is not installed */
} Agent;

/* The chosen agent, else the first one installed. With none: PULSAR_ERROR_NOT_FOUND, and how to
 * get one. It may ask the login shell for its PATH, so call it off the main loop. */
Agent *agent_default(const Settings *settings, GError **error);
void agent_free(Agent *agent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Agent, agent_free)

extern const Check agent_checks[];
