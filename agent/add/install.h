#pragma once

/* Installs an agent from its maker's package, without touching the system. */

#include "agent/add/receipt.h"
#include "agent/agents.h"

/* Into the toolbox where there is that program, else under $XDG_DATA_HOME/pulsar/agents, with a
 * shim in ~/.local/bin, which becomes the agent's path. A failure leaves nothing behind. */
bool install_agent(Agent *agent, Login *login, Receipt *receipt, Say say, GError **error);
