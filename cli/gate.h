#pragma once

/* The gate's commands that are not beneath `pulsar agent` itself. */

#include "cli/command.h"

extern const Command agent_repin_command;

/* What runs when `pulsar` is called by one of the gate's names; NULL for any other @program. */
const Command *gate_find_alias(const char *program);

/* False, with the reason, inside a sandbox. */
bool gate_check_outside(GError **error);
