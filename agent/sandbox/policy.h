#pragma once

/* The [sandbox] settings in effect for a project, and the layer that set each. */

#include "agent/sandbox/project.h"
#include "base/json.h"

#define POLICY_REPOSITORY_FILE ".pulsar.conf"

/* Each overrides those before it, but the repository can only tighten. */
typedef enum {
    LAYER_DEFAULT,
    LAYER_SYSTEM,
    LAYER_USER,
    LAYER_PROJECT,
    LAYER_OPTION,
    LAYER_REPOSITORY,
} PolicyLayer;

/* The values of each key run from loose to tight. */
typedef enum {
    SANDBOX_FULL_ACCESS,
    SANDBOX_WORKSPACE,
    SANDBOX_READ_ONLY
} SandboxMode;
typedef enum {
    NETWORK_OPEN,
    NETWORK_OFF
} SandboxNetwork;
typedef enum {
    PUSH_ALL,
    PUSH_BRANCHES,
    PUSH_OFF
} SandboxPush;

typedef enum {
    POLICY_ENABLED,
    POLICY_MODE,
    POLICY_NETWORK,
    POLICY_PUSH,
    POLICY_KEYS
} PolicyKey;

typedef struct {
    char *name; /* an absolute path, or a variable's name */
    bool writable;
    PolicyLayer layer;
} PolicyGrant;

typedef struct {
    int value[POLICY_KEYS]; /* policy->value[POLICY_PUSH] == PUSH_OFF */
    PolicyLayer layer[POLICY_KEYS];
    int loosest[POLICY_KEYS]; /* that the repository accepts */
    GPtrArray *paths;         /* PolicyGrant */
    GPtrArray *variables;     /* PolicyGrant */
    GPtrArray *ignored;       /* a sentence for each line of the repository's that would loosen */
} Policy;

Policy *policy_load(const Project *project, GError **error);
void policy_free(Policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Policy, policy_free)

/* Applies a command-line option; a NULL @word changes nothing. An unknown word is a usage error,
 * and one looser than the repository accepts is refused. */
bool policy_override(Policy *policy, PolicyKey key, const char *word, GError **error);

/* Whether agents run in a sandbox. */
bool policy_confines(const Policy *policy);

/* The value of @key as it is typed. */
const char *policy_word(const Policy *policy, PolicyKey key);

/* The value that @word names, or -1 with a usage error. */
int policy_parse(PolicyKey key, const char *word, GError **error);

/* The user's file for @project, or for every project if that is NULL. */
char *policy_file(const Project *project);

/* Checks @word and stores it in that file. */
bool policy_store(const Project *project, PolicyKey key, const char *word, GError **error);

/* Adds @path to that file, or takes it out. */
bool policy_allow(const Project *project, const char *path, bool writable, GError **error);
bool policy_hide(const Project *project, const char *path, GError **error);

json_t *policy_describe(const Policy *policy, const Project *project);
void policy_render(GString *out, const json_t *description);
