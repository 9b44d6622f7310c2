#pragma once

/* The one place where an agent is started. */

#include "agent/sandbox/sandbox.h"

typedef struct {
    const Agent *agent;
    char **argv;        /* the first word is the agent's path */
    const char *folder; /* to start in; NULL for the current one */
    const char *report; /* the file that it is to read, or NULL */
    bool no_sandbox;
    SandboxSay say;
} Launch;

/* Runs the agent on this terminal, in an agent's unit where there is a user manager and in a
 * sandbox where the settings ask for one, and waits for it. Returns its exit status (128 + the
 * signal that ended it), or -1 if it could not start. */
int launch_agent(const Launch *launch, Login *login, GError **error);
