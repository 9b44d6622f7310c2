#include "agent/gate/host.h"

#include "agent/gate/address.h"
#include "agent/gate/store.h"

/* Without --missing, a partial clone would fetch each one that it lacks. */
const char *const git_keep_held_commits[] = {
    "git", "rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin", NULL};

bool gate_host_exposes(const GateHost *host, const char *path)
{
    return path_is_exposed(path, host->writable);
}

static bool leads_to_exposed_path(const GateHost *host, const char *text)
{
    g_autofree char *path = address_local_path(text + strcspn(text, "~/"));
    return g_path_is_absolute(path ?: "") && gate_host_exposes(host, path);
}

char **git_environment_add(char **environment, const char *key, const char *value)
{
    guint64 count =
        g_ascii_strtoull(g_environ_getenv(environment, "GIT_CONFIG_COUNT") ?: "0", NULL, 10);
    g_autofree char *key_name = g_strdup_printf("GIT_CONFIG_KEY_%" G_GUINT64_FORMAT, count);
    g_autofree char *value_name = g_strdup_printf("GIT_CONFIG_VALUE_%" G_GUINT64_FORMAT, count);
    g_autofree char *total = g_strdup_printf("%" G_GUINT64_FORMAT, count + 1);
    environment = g_environ_setenv(environment, key_name, key, true);
    environment = g_environ_setenv(environment, value_name, value, true);
    return g_environ_setenv(environment, "GIT_CONFIG_COUNT", total, true);
}

char *git_config_quote(const char *text)
{
    GString *quoted = g_string_new(text);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "\"", "\\\"", 0);
    return g_string_free(quoted, false);
}

bool gate_host_is_named_in(const GateHost *host, const char *text)
{
    g_auto(GStrv) words = NULL;
    (void)g_shell_parse_argv(text, NULL, &words, NULL);
    bool named = leads_to_exposed_path(host, text);
    for (char **word = words; word && *word && !named; word++)
        named = !g_str_equal(*word, text) && leads_to_exposed_path(host, *word);
    return named;
}

/* direnv, npm and build scripts put folders of the project on PATH, LD_LIBRARY_PATH and the like,
 * where the sandbox could plant a `git` or a library. NULL if nothing of the value is left. */
static char *trusted_value(const GateHost *host, const char *name, const char *value)
{
    bool is_search_path = g_str_has_suffix(name, "PATH");
    g_auto(GStrv) parts = g_strsplit(value, ":", -1);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **part = parts; *part; part++) {
        bool exposed = strchr(*part, '/') && gate_host_is_named_in(host, *part);
        if (exposed && !is_search_path)
            return NULL;
        if (!exposed && (!is_search_path || g_path_is_absolute(*part)))
            g_strv_builder_add(builder, *part);
    }
    g_auto(GStrv) kept = g_strv_builder_end(builder);
    return kept[0] || !is_search_path ? g_strjoinv(":", kept) : NULL;
}

char **gate_host_environment(const GateHost *host)
{
    /* The first would turn git to another repository, the others print credentials. */
    static const char *const dropped[] = {
        "GIT_DIR=",          "GIT_WORK_TREE=",        "GIT_COMMON_DIR=",
        "GIT_INDEX_FILE=",   "GIT_OBJECT_DIRECTORY=", "GIT_ALTERNATE_OBJECT_DIRECTORIES=",
        "GIT_NAMESPACE=",    "GIT_CONFIG=",           "GIT_TRACE",
        "GIT_CURL_VERBOSE=",
    };
    g_auto(GStrv) all = g_get_environ();
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    for (char **variable = all; *variable; variable++) {
        bool drop = false;
        for (size_t i = 0; i < G_N_ELEMENTS(dropped); i++)
            drop = drop || g_str_has_prefix(*variable, dropped[i]);
        g_auto(GStrv) pair = g_strsplit(*variable, "=", 2);
        g_autofree char *value =
            !drop && pair[0] && pair[1] ? trusted_value(host, pair[0], pair[1]) : NULL;
        g_autofree char *trusted = value ? g_strconcat(pair[0], "=", value, NULL) : NULL;
        if (trusted)
            g_strv_builder_add(kept, trusted);
    }
    char **environment = g_environ_setenv(g_strv_builder_end(kept), "PATH", "/usr/bin:/bin", false);
    return g_environ_setenv(environment, "GIT_TERMINAL_PROMPT", "0", true);
}

GateHost *gate_host_new(const Project *project, const Policy *policy)
{
    g_autoptr(GStrvBuilder) writable = g_strv_builder_new();
    g_strv_builder_add(writable, project->root);
    for (size_t i = 0; i < policy->paths->len; i++) {
        const PolicyGrant *grant = policy->paths->pdata[i];
        g_autofree char *real = grant->writable ? path_resolve(grant->name) : NULL;
        if (real)
            g_strv_builder_add(writable, real);
    }

    GateHost *host = g_new(GateHost, 1);
    *host = (GateHost){
        .project = g_strdup(project->root),
        .git_dir = g_strdup(project->git_dir),
        .writable = g_strv_builder_end(writable),
        .push = policy->value[POLICY_PUSH],
        .read_only = policy->value[POLICY_MODE] == SANDBOX_READ_ONLY,
        .store = gate_store_folder(project),
    };
    return host;
}

void gate_host_free(GateHost *host)
{
    g_free(host->project);
    g_free(host->git_dir);
    g_strfreev(host->writable);
    g_free(host->store);
    json_decref(host->pins);
    g_free(host);
}
