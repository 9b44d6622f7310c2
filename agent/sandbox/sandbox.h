#pragma once

/* One session in a sandbox, as those who add to it see it. session.h runs one. */

#include <stdint.h>

#include "agent/agents.h"
#include "agent/sandbox/policy.h"

/* Inside: a read-only folder for what Pulsar adds, and in it the first folder on PATH. */
#define SANDBOX_FOLDER "/run/pulsar"
#define SANDBOX_BIN SANDBOX_FOLDER "/bin"

/* Inside: the JSON of policy_describe(). */
#define SANDBOX_POLICY SANDBOX_FOLDER "/policy.json"

/* Set to 1 inside. */
#define SANDBOX_VARIABLE "PULSAR_SANDBOX"

/* Tells the user one line. */
typedef void (*SandboxSay)(const char *format, ...) G_GNUC_PRINTF(1, 2);

typedef struct Sandbox Sandbox;
typedef void (*SandboxEnd)(Sandbox *sandbox, void *data);

struct Sandbox {
    const Project *project; /* its state folder exists */
    const Policy *policy;
    const Agent *agent; /* NULL for a plain command */
    SandboxSay say;
    char *home;           /* the user's, and the path of the one inside; free of symlinks */
    char **writable;      /* the host's folders that a session on this project may write */
    GString *git_config;  /* the text of git's global configuration inside */
    GPtrArray *git_files; /* the paths of git's configuration files in the project */
    bool swept;           /* for endings: git is safe to run in the project */

    /* Filled by the functions below. */
    GTree *mounts; /* the path inside -> Mount */
    char **environment;
    uint16_t port;
    GArray *endings;
    char *scratch;
};

Sandbox *sandbox_new(const Project *project, const Policy *policy, const Agent *agent,
                     SandboxSay say);
/* Runs the endings, newest first. */
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

typedef enum {
    MOUNT_READ_ONLY, /* the host's file, folder or socket at @source */
    MOUNT_WRITABLE,
    MOUNT_TEXT,  /* a read-only file that holds @source */
    MOUNT_LINK,  /* a symlink to @source */
    MOUNT_EMPTY, /* a writable folder that ends with the session */
} MountKind;

typedef struct {
    MountKind kind;
    char *source;
} Mount;

/* Puts something at the path @inside, in place of whatever was put at just that path before. The
 * order of calls does not matter otherwise. In the project, cover only what exists. */
void sandbox_mount(Sandbox *sandbox, MountKind kind, const char *source, const char *inside);

void sandbox_setenv(Sandbox *sandbox, const char *name, const char *value);

/* Makes the host's 127.0.0.1:@port answer at the same address inside, even with the network off.
 * A session has one such port. */
void sandbox_forward_port(Sandbox *sandbox, uint16_t port);

/* A private folder on the host, with a short path, for sockets and other plain files. It is not
 * seen inside, and is removed after the endings. */
const char *sandbox_scratch(Sandbox *sandbox, GError **error);

/* Calls @end when every process inside is gone and the project has been swept; also if
 * the session fails to start. */
void sandbox_at_end(Sandbox *sandbox, SandboxEnd end, void *data);
