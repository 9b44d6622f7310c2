#pragma once

/* Points agents at the local model. Only opencode and aider can be held to it: the others take
 * their endpoint from settings that Pulsar cannot overrule, or speak another protocol. */

#include "agent/add/receipt.h"
#include "agent/agents.h"
#include "agent/model/model.h"

/* The agent called @name; with none, the default if it can be held to the model, else the first
 * installed one that can. */
Agent *clients_find(const Settings *settings, Login *login, const char *name, GError **error);

/* Makes @agent, from clients_find(), use the model and no other provider for one run. */
bool clients_confine(Agent *agent, const Model *model, GError **error);

/* A shell command that starts aider on the model. */
char *clients_aider_command(const Model *model);

/* Adds the provider to opencode's settings, or brings it up to date. */
bool clients_add_provider(const Model *model, Receipt *receipt, Say say, GError **error);

/* Whether opencode's settings have the provider, whoever put it there. */
bool clients_have_provider(void);
