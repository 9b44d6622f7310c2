#pragma once

#include "cli/command.h"

/* What stands in for GitHub's `gh` inside the sandbox. */
extern const Command gh_command;
