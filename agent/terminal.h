#pragma once

/* Opens the user's terminal on a crash, as a transient user unit that outlives the caller. */

#include <sys/types.h>

#include "agent/unit.h"
#include "base/settings.h"

typedef enum {
    TERMINAL_ASK,     /* the user pressed "Ask": start the agent */
    TERMINAL_CONFIRM, /* a click on the body: show the report, and ask before sending it */
    TERMINAL_SHOW,    /* only show the report */
} TerminalJob;

/* Blocks until the terminal has started or failed; an error says why, and gives the report's path.
 * @agent names the one that TERMINAL_ASK starts. @token is the notification's activation token, or
 * NULL. Call it off the main loop. */
bool terminal_open(const Settings *settings, TerminalJob job, const char *agent, pid_t pid,
                   const char *token, GError **error);

/* The words that run a command in the user's terminal, to which the command is appended. */
char **terminal_find(const Settings *settings, GError **error);
