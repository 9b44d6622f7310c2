#pragma once

/* What other folders add to every session. */

#include "agent/sandbox/sandbox.h"

/* Called in order, when the project has been swept and Pulsar's own mounts are listed, before
 * anything runs inside. False refuses the session.
 *
 * The main thread then only waits, and reaps no child but its own: serve from a thread or a
 * process. The signals that it passes on are blocked, in new threads too, so a child that should
 * get them must clear its mask. */
typedef bool (*SandboxPart)(Sandbox *sandbox, GError **error);

/* Ended by NULL. */
extern const SandboxPart sandbox_parts[];
