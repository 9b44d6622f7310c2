#pragma once

/* Gives an installed agent the guide, the skills and the MCP server. */

#include "agent/add/receipt.h"
#include "agent/agents.h"

/* Nothing of the user's is replaced or hidden: such a step is skipped, and said to be. */
bool connect_agent(const Agent *agent, Receipt *receipt, Say say, GError **error);
