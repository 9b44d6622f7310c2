#pragma once

/* The commands beneath `pulsar agent`. */

#include "cli/command.h"

extern const Command agent_add_command;
extern const Command agent_ask_command;
extern const Command agent_escape_command;
extern const Command agent_permissions_command;
extern const Command agent_remove_command;
extern const Command agent_guard_command;
extern const Command agent_model_command;
extern const Command agent_run_command;

/* Offers the agents' names, as the operand or as the value of --agent. */
void complete_agent_name(const char *option);
