#pragma once

/* Opens the user's terminal on a crash, as a transient user unit that outlives the caller. */

#include <sys/types.h>

#include "base/settings.h"

/* Everything Pulsar starts for an agent runs in a unit whose name begins so. */
#define AGENT_UNIT_PREFIX "pulsar-agent-"

typedef enum {
    TERMINAL_ASK,     /* the user pressed "Ask": start the agent */
    TERMINAL_CONFIRM, /* a click on the body: show the report, and ask before sending it */
    TERMINAL_SHOW,    /* only show the report */
} TerminalJob;

/* Blocks until the terminal has started or failed; an error says why, and gives the report's path.
 * @token is the notification's activation token, or NULL. Call it off the main loop. */
bool terminal_open(const Settings *settings, TerminalJob job, pid_t pid, const char *token,
                   GError **error);
