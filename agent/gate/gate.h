#pragma once

/* The gate: a process on the host that pushes, fetches, opens pull requests and runs approved
 * commands for one sandboxed session, which reaches it through one socket. */

#include "agent/sandbox/sandbox.h"

#define GATE_SOCKET SANDBOX_FOLDER "/gate"

/* Lists the URLs that lead to the gate, each between newlines. */
#define GATE_URLS SANDBOX_FOLDER "/remotes"

/* Settings for the project's repository that its own, read-only configuration cannot take. */
#define GATE_UPSTREAMS "/var/tmp/.pulsar-upstreams"

/* The names under which `pulsar` is a client of the gate. */
#define GATE_GH "gh"
#define GATE_REMOTE_HELPER "git-remote-pulsar"

/* A SandboxPart. It forks, so it comes before any part that makes a thread. */
bool gate_attach(Sandbox *sandbox, GError **error);
