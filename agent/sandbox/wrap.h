#pragma once

/* Shell functions that send an agent's usual name through `pulsar agent run`. */

#include "agent/sandbox/sandbox.h"

/* Adds or removes them for bash, zsh and fish, and says which files changed. */
bool wrap_set(const Settings *settings, bool on, SandboxSay say, GError **error);

/* Whether any shell has them. */
bool wrap_is_on(void);
