#pragma once

#include "cli/command.h"

/* What runs when `pulsar` is called by one of the gate's names; NULL for any other @program. */
const Command *gate_find_alias(const char *program);
