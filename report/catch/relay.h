#pragma once

/* Passes a command's output on unchanged, and remembers the end of it. */

#include "base/json.h"

typedef struct Relay Relay;

/* With @silent it only remembers. */
Relay *relay_new(bool silent, GError **error);

/* Where the command should write, until relay_start(). */
int relay_input(const Relay *relay);

/* Copies to standard error, on a thread of its own. */
void relay_start(Relay *relay);

/* Passes on all that was written so far, then does as transcript_take_lines(). */
json_t *relay_take_lines(Relay *relay, int64_t time, size_t most);

/* Passes on what is left. Programs that the command left running can go on writing. */
void relay_free(Relay *relay);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_free)
