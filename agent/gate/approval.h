#pragma once

/* A command that waits for the user's answer: a file on the host, answered by renaming it, so that
 * only the first answer counts. It holds {id, command, folder, reason, rule}, each as one line that
 * is fit to show; rule is there only if "always" may be offered. */

#include "base/file.h"
#include "base/json.h"

#define APPROVAL_WARNING "It runs as you, outside the sandbox, and may run the project's hooks."

typedef enum {
    VERDICT_NONE,
    VERDICT_REFUSE,
    VERDICT_ONCE,
    VERDICT_ALWAYS,
} Verdict;

typedef struct {
    json_t *shown;
    Fd file; /* locked while anything waits for the answer */
} Approval;

/* @rule may be NULL. */
Approval *approval_new(const char *const *command, const char *folder, const char *reason,
                       const char *rule, GError **error);
void approval_free(Approval *approval);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Approval, approval_free)

Verdict approval_verdict(const Approval *approval);

/* Those that wait, from all of the user's sessions, oldest first. */
json_t *approvals_waiting(void);

/* False if it waits no longer. */
bool approval_answer(const json_t *shown, Verdict verdict);

/* @command as one line that a shell would read back as the same words. */
char *approval_spell_command(const char *const *command);
