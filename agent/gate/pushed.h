#pragma once

/* The branches that have reached a remote through the gate. */

#include "agent/gate/host.h"

/* Notes the @updates, each {ref, commit, source}, that @remote took. Hold the store's lock. */
bool pushed_record(const GateHost *host, const json_t *remote, const json_t *updates,
                   GError **error);

/* The {branch, remote, url, commit} of the latest push to @name, or else from it. */
json_t *pushed_find(const GateHost *host, const char *name, GError **error);

/* Gives each local branch that was pushed since the last call an upstream, if it has none. */
bool pushed_set_upstreams(const GateHost *host, GError **error);

/* Whether the "result" of @update says that the remote has it. */
bool pushed_has_arrived(const json_t *update);

/* Configuration that gives each local branch in @upstreams its {remote, branch}, unless it has an
 * upstream. @settings is what `git config --list` prints. */
char *pushed_describe_upstreams(json_t *upstreams, const char *settings);
