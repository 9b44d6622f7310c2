#pragma once

/* What `pulsar agent add` made for one agent, so that `remove` takes away that and no more.
 *
 * It is kept in $XDG_STATE_HOME/pulsar/agents/NAME.json as {schema: 1, made: [item...]}. An item
 * has a "kind" and a "path", and by its kind:
 *
 *   folder                              made on the way to something else
 *   link     target
 *   script   text
 *   server   section, entry, new_file, new_section     an MCP entry in the file at the path
 *   provider the same                   the local model, in the receipt called ".model"
 *   prefix                              a whole installation
 *   toolbox                             the same, inside the toolbox
 *
 * An item is written down before it is made, and compared with what is there before it is taken
 * away. So a run may be killed at any point, and what the user has changed since is kept. */

#include "base/json.h"

/* Tells the user one line. */
typedef void (*Say)(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef struct Receipt Receipt;

/* Empty if nothing was made. Until it is freed, other runs wait. */
Receipt *receipt_open(const char *agent, GError **error);
void receipt_free(Receipt *receipt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Receipt, receipt_free)

json_t *receipt_item(const char *kind, const char *path, const char *key, const char *value);

/* The item at @path, if it is still as it was made. */
const json_t *receipt_find(const Receipt *receipt, const char *path);

/* Makes @item and the folders above it. A prefix is made empty, for the caller to fill. */
bool receipt_make(Receipt *receipt, json_t *item, GError **error);

/* Takes away the item at @path, if it is still as it was made. */
bool receipt_undo(Receipt *receipt, const char *path, GError **error);

/* Takes away, newest first, all but the first @kept items. @say may be NULL. */
size_t receipt_length(const Receipt *receipt);
bool receipt_undo_after(Receipt *receipt, size_t kept, Say say, GError **error);

/* "prefix" or "toolbox" if @program leads to the shim of @agent that Pulsar made, else NULL. */
const char *receipt_installation(const char *agent, const char *program);
