#pragma once

/* "Always allow" rules. Each is a prefix from a fixed table, such as "git fetch", and covers only
 * the options and operands that the table lists for it. */

#include "agent/gate/host.h"

/* The rule that would cover @command, or NULL if none can. */
const char *permit_for(const GateHost *host, const char *const *command);

/* Whether what @rule covers is run in the sandbox and through the gate. On the host, git would obey
 * the refs, links, alternates and hooks' scripts that the sandbox wrote. */
bool permit_runs_inside(const char *rule);

/* What the user agrees to by making @rule. */
char *permit_warning(const char *rule);

/* The project's rules. @store is the gate's folder for it. */
char **permits_list(const char *store, GError **error);

/* Adds or removes one. */
bool permits_set(const char *store, const char *rule, bool allowed, GError **error);
