#pragma once

/* Installs an agent from its maker's package, without touching the system. */

#include "agent/add/receipt.h"
#include "agent/agents.h"

/* Whether the agent is absent, or only its shim is left. */
bool install_is_needed(const Agent *agent, const Receipt *receipt);

/* Into the toolbox where there is that program, else under $XDG_DATA_HOME/pulsar/agents, with a
 * shim in ~/.local/bin, which becomes the agent's path. A failure leaves nothing behind. */
bool install_agent(Agent *agent, Login *login, Receipt *receipt, Say say, GError **error);
