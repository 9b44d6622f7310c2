#pragma once

/* What the host's side of one session knows. */

#include "agent/sandbox/policy.h"

typedef struct {
    char *project;
    char *git_dir;   /* NULL outside a repository */
    char **writable; /* the project first */
    SandboxPush push;
    bool read_only;

    char *store; /* the gate's folder for the project */
    json_t *pins;
} GateHost;

GateHost *gate_host_new(const Project *project, const Policy *policy);
void gate_host_free(GateHost *host);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GateHost, gate_host_free)

/* Whether the sandbox can change what the absolute @path leads to. */
bool gate_host_exposes(const GateHost *host, const char *path);

/* Whether a setting's @text, or a word in it, is such a path. */
bool gate_host_is_named_in(const GateHost *host, const char *text);

/* The user's environment, less whatever leads to a place that the sandbox can write. */
char **gate_host_environment(const GateHost *host);

/* Adds one setting to git's environment, where other users cannot read it. Takes @environment. */
char **git_environment_add(char **environment, const char *key, const char *value);

/* The command that reads commits' names, a line each, and prints those that the repository holds.
 */
extern const char *const git_keep_held_commits[];

/* @text as it must stand between double quotes in a git configuration file. */
char *git_config_quote(const char *text);
