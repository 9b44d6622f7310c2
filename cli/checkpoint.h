#pragma once

/* What the commands beneath `pulsar checkpoint` share. */

#include "base/json.h"
#include "cli/command.h"
#include "redact/safe.h"

extern const Command checkpoint_restore_command;

/* Fails for anybody but root; else as store_lock(). */
int checkpoint_open_store(GError **error);

/* Prints @raw, which it takes. Paths are escaped but not masked: they must be usable. */
void checkpoint_print(json_t *raw, SafeRenderer renderer);

void complete_checkpoint_id(const char *option);
