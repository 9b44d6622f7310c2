#pragma once

/* The coding agents that Pulsar can start: those in the table, and those the settings define. */

#include "agent/kinds.h"
#include "agent/login.h"
#include "base/check.h"

typedef struct {
    char *name;  /* as typed: "claude" */
    char *label; /* as shown: "Claude Code" */
    char *path;  /* of its executable, or NULL if it is not installed */

    const AgentKind *kind; /* NULL for one that only the settings know */
    char **command;        /* starts it; the first word is what @path was found from */
    char **ask;            /* further arguments that start a conversation */
    json_t *variables;     /* {NAME: value} that it must be started with, or NULL */
} Agent;

/* The chosen agent, else the first one installed. With none: PULSAR_ERROR_NOT_FOUND, and how to
 * get one. It may ask the login shell for its PATH, so call it off the main loop. */
Agent *agent_default(const Settings *settings, GError **error);
void agent_free(Agent *agent);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Agent, agent_free)

/* The agent called @name, installed or not. An unknown name is an error that lists the known. */
Agent *agent_find(const Settings *settings, Login *login, const char *name, GError **error);

/* The same, but it must be installed. A NULL @name means the default. */
Agent *agent_find_installed(const Settings *settings, Login *login, const char *name,
                            GError **error);

/* Whether it is started by the command that its maker's package provides. */
bool agent_is_installable(const Agent *agent);

/* In order of preference. */
char **agent_names(const Settings *settings);

extern const Check agent_checks[];
