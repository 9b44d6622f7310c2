#pragma once

/* The guard: a polkit rule that makes changes to installed software ask for a password. */

#include "base/check.h"

#define GUARD_RULES "/etc/polkit-1/rules.d/49-pulsar-guard.rules"

/* Whether it was turned on. Anybody may ask, and nothing but a file is looked at. */
bool guard_enabled(void);

/* For root. @changed says whether it was otherwise before. */
bool guard_set(bool on, bool *changed, GError **error);

/* What polkit answers for this session, or under sudo for the session that ran it. Raw:
 *   {enabled, effective, root, actions: [{id, answer: "password"|"allowed"|"denied"}]}
 * Only actions that this machine has are listed. */
json_t *guard_ask_polkit(GError **error);

void guard_render(GString *out, const json_t *status);

extern const Check guard_checks[];
