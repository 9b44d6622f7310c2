#pragma once

/* Every command, each defined in the file of its name. */

#include "cli/command.h"

#define COMMAND extern const Command __attribute__((weak))

COMMAND agent_command;
COMMAND catch_command;
COMMAND checkpoint_command;
COMMAND complete_command;
COMMAND crashes_command;
COMMAND demo_command;
COMMAND doctor_command;
COMMAND doctor_crashes_command;
COMMAND manifest_command;
COMMAND manual_command;
COMMAND mcp_command;
COMMAND pin_command;
COMMAND redact_command;
COMMAND report_command;
COMMAND rollback_command;
COMMAND setup_command;
COMMAND status_command;
COMMAND update_command;

/* Prints what the shell may offer after --crash: "latest", and this boot's PIDs and programs. */
void complete_crash(void);
