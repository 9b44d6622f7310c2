#pragma once

/* Pulsar's entry among the MCP servers in an agent's settings.
 *
 * The agents' own `mcp add` is not used: three of the four overwrite an entry of the same name,
 * and none could undo just what it did. */

#include "agent/kinds.h"
#include "base/json.h"

/* Whether @file names a server "pulsar". A file that cannot be understood sets @error. */
bool registration_exists(const AgentKind *kind, const char *file, GError **error);

/* The receipt's item for an entry in @file. Nothing is changed yet. */
json_t *registration_plan(const AgentKind *kind, const char *file, bool in_toolbox);

/* The same two for an entry called "pulsar" in any @section. Takes @entry. */
bool registration_exists_in(const char *section, const char *file, GError **error);
json_t *registration_plan_entry(const char *item_kind, const char *file, const char *section,
                                json_t *entry);

/* False if @item is an entry in a file that cannot be understood, and so may well be there. */
bool registration_is_readable(const json_t *item, GError **error);

bool registration_make(const json_t *item, GError **error);
bool registration_is_intact(const json_t *item);
bool registration_undo(const json_t *item, GError **error);
