#pragma once

/* Every command, each defined in the file of its name. */

#include "cli/command.h"

extern const Command agent_command;
extern const Command catch_command;
extern const Command checkpoint_command;
extern const Command complete_command;
extern const Command crashes_command;
extern const Command demo_command;
extern const Command doctor_command;
extern const Command doctor_crashes_command;
extern const Command manifest_command;
extern const Command manual_command;
extern const Command mcp_command;
extern const Command pin_command;
extern const Command redact_command;
extern const Command report_command;
extern const Command rollback_command;
extern const Command setup_command;
extern const Command status_command;
extern const Command update_command;

/* Prints what the shell may offer after --crash: "latest", and this boot's PIDs and programs. */
void complete_crash(void);
