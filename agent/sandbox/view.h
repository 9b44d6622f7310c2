#pragma once

/* What a sandbox shows besides the project and the agent's home. */

#include "agent/sandbox/sandbox.h"

/* The system, empty temporary folders, Pulsar itself, and the harmless part of the environment. */
void view_add_system(Sandbox *sandbox);

/* The paths that the settings allow. */
bool view_add_allowed(Sandbox *sandbox, GError **error);

/* Shows the program at @path with what it needs to run, and returns its path inside. */
char *view_add_program(Sandbox *sandbox, const char *path, GError **error);
