#pragma once

/* The gate: a process on the host that pushes, fetches, opens pull requests and runs approved
 * commands for one sandboxed session, which reaches it through one socket. */

#include <glib.h>
#include <stdbool.h>

/* Where the sandbox shows gate_folder(), and what it puts first on PATH. */
#define GATE_INSIDE "/run/pulsar/gate"
#define GATE_INSIDE_BIN GATE_INSIDE "/bin"

/* The names under which `pulsar` is a client of the gate, or the hook that holds a push back. */
#define GATE_GH "gh"
#define GATE_REMOTE_HELPER "git-remote-pulsar"
#define GATE_HOOK "pre-push"

typedef enum {
    GATE_PUSH_OFF,
    GATE_PUSH_BRANCHES, /* any but the remote's default */
    GATE_PUSH_ALL,
} GatePush;

typedef struct {
    const char *project;         /* the real path of its top folder */
    const char *git_dir;         /* the one that holds its config; NULL if it is no repository */
    const char *const *writable; /* other host paths that the session can write, or NULL */
    GatePush push;
    bool read_only; /* nothing is pushed, and no rule applies */
} GateOptions;

typedef struct Gate Gate;

/* Forks, so call it before any thread is made, and before the project's first session can write:
 * that is when its remotes are pinned. The gate ends with the calling process at the latest. */
Gate *gate_start(const GateOptions *options, GError **error);

/* The host's folder with the socket, `gh` and git's remote helper. Those two are links to the
 * running `pulsar`, which must have the same path inside. */
const char *gate_folder(const Gate *gate);

/* Lines for the sandbox's global git configuration, which lead the remotes to the gate. */
const char *gate_git_config(const Gate *gate);

/* The @text of a git configuration file without its credentials, to be shown in that file's place.
 * NULL if it has none. */
char *gate_conceal(const char *text);

/* Stops the gate, then sets the upstream of each branch that was pushed. */
bool gate_finish(Gate *gate, GError **error);

void gate_free(Gate *gate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Gate, gate_free)
