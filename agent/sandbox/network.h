#pragma once

/* The way from a sandbox to the internet, through pasta. */

#include "agent/sandbox/sandbox.h"

/* Lists the resolver settings that suit it. */
void network_add_resolver(Sandbox *sandbox);

/* Connects the network namespace of @inside, until the session ends. */
bool network_connect(Sandbox *sandbox, pid_t inside, GError **error);
