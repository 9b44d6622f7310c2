#pragma once

/* Lets a sandboxed agent reach the local model: that one port, and the key to read. */

#include "agent/sandbox/sandbox.h"

bool model_enter_sandbox(Sandbox *sandbox, GError **error);
