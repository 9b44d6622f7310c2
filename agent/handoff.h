#pragma once

/* Hands a report to an agent: the file it reads, and the command line that names that file. */

#include <sys/types.h>

#include "agent/agents.h"

typedef enum {
    /* A folder that holds this report alone, so that an agent can be let into it. */
    HANDOFF_OWN_FOLDER,
    /* Where agents start after a click. Agents ask once for each folder whether to trust it, so
     * it is always the same. Only reports that the user has agreed to send go there. */
    HANDOFF_STABLE_FOLDER,
} HandoffPlace;

/* Creates it if need be. */
char *handoff_stable_folder(GError **error);

/* Writes @text (0600) as the report on the crash of @pid, or on the machine if that is 0.
 * Returns the file's path. */
char *handoff_save(const char *text, pid_t pid, HandoffPlace place, GError **error);

/* The agent's first message. It holds nothing from the report. @question may be NULL. */
char *handoff_prompt(const char *report, bool of_crash, const char *question);

/* The command line that starts @agent on @prompt. In the agent's words, {prompt} stands for the
 * prompt, {report} for the report's path, and {aider-script} for a file that asks the prompt. */
char **handoff_command(const Agent *agent, const char *prompt, const char *report,
                       HandoffPlace place, GError **error);

/* The command line that starts @agent with the user's own @arguments. */
char **handoff_plain_command(const Agent *agent, char **arguments);
