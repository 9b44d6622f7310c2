#pragma once

/* A bare repository on the host that follows one remote. Its refs move only when git has seen the
 * remote's move, and it borrows nothing from the project. */

#include "agent/gate/host.h"
#include "agent/gate/task.h"

/* What git calls the real remote in a mirror. */
#define MIRROR_REMOTE "pulsar-gate"

typedef struct {
    const GateHost *host;
    const json_t *remote; /* its pin */
    Fd client;
    char *path;
    char **environment;
    bool is_new; /* it was fetched by mirror_open() */
} Mirror;

/* Makes and fetches it on first use. All that follows gives up when @client does. */
Mirror *mirror_open(const GateHost *host, const json_t *remote, Fd client, GError **error);
void mirror_free(Mirror *mirror);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Mirror, mirror_free)

/* Runs git in it with the words that follow, up to NULL, and returns the output. */
char *mirror_git(const Mirror *mirror, GError **error, ...) G_GNUC_NULL_TERMINATED;

/* Brings its branches and tags up to date. */
bool mirror_fetch(Mirror *mirror, GError **error);

/* Holds its refs against other requests and sessions until mirror_unlock(). */
Fd mirror_lock(const Mirror *mirror, GError **error);
void mirror_unlock(const Mirror *mirror, Fd lock);

/* Starts asking the remote for its default branch. */
Task *mirror_ask_default(const Mirror *mirror, GError **error);

/* The answer: the default branch, then any other names for it. Empty if the remote names none;
 * @is_empty, which may be NULL, tells whether it has no branch at all. */
char **mirror_read_default(const Mirror *mirror, Task *question, bool *is_empty, GError **error);

/* The default branch when it was last asked for, or NULL. */
char *mirror_last_default(const Mirror *mirror);
