#pragma once

/* Runs one command in a sandbox, from the first check to the last sweep. */

#include "agent/sandbox/sandbox.h"

/* Where a command is about to start, and under which settings. */
typedef struct {
    char *folder;
    Project *project;
    Policy *policy;
    SandboxSay say;
} Session;

/* Sweeps up after killed sessions, then reads the settings for @folder (NULL for the current). */
Session *session_new(const char *folder, SandboxSay say, GError **error);
void session_free(Session *session);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Session, session_free)

/* Runs @argv inside. For an @agent, the first word is its path on the host, and the user is told
 * what it sees. @report is a file to show it, or NULL.
 *
 * Returns the exit status (128 + the signal that ended it), or -1. It never runs unconfined. */
int session_run(const Session *session, const Agent *agent, char **argv, const char *report,
                GError **error);

extern const Check sandbox_checks[];
