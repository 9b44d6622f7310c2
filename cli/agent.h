#pragma once

/* The commands beneath `pulsar agent`. */

#include "agent/sandbox/project.h"
#include "cli/command.h"

extern const Command agent_add_command;
extern const Command agent_ask_command;
extern const Command agent_escape_command;
extern const Command agent_permissions_command;
extern const Command agent_remove_command;
extern const Command agent_guard_command;
extern const Command agent_model_command;
extern const Command agent_run_command;
extern const Command agent_sandbox_command;
extern const Command agent_sandbox_exec_command;
extern const Command agent_sandbox_push_command;
extern const Command agent_sandbox_repin_command;

/* Offers the agents' names, as the operand or as the value of --agent. */
void complete_agent_name(const char *option);

void complete_sandbox_option(const char *option);

/* For a command that changes the sandbox's settings: sets @project if that is for @here only. */
bool sandbox_find_scope(bool here, Project **project, GError **error);

// clang-format off
#define NO_SANDBOX_OPTION(flag) \
    {"no-sandbox", 0, 0, G_OPTION_ARG_NONE, (flag), \
     "Run this one session without the sandbox", NULL}
// clang-format on
