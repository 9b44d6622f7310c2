#include "agent/sandbox/policy.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/settings.h"
#include "base/text.h"

#define SECTION "sandbox"

static const struct {
    const char *name;
    const char *words[4];
    int usual;
} keys[] = {
    [POLICY_ENABLED] = {"enabled", {"off", "on"}, false},
    [POLICY_MODE] = {"mode", {"full-access", "workspace", "read-only"}, SANDBOX_WORKSPACE},
    [POLICY_NETWORK] = {"network", {"open", "off"}, NETWORK_OPEN},
    [POLICY_PUSH] = {"push", {"all", "branches", "off"}, PUSH_BRANCHES},
};

static const char *const layer_names[] = {"default", "system", "user",
                                          "project", "option", "repository"};

static void grant_free(void *data)
{
    PolicyGrant *grant = data;
    g_free(grant->name);
    g_free(grant);
}

void policy_free(Policy *policy)
{
    g_ptr_array_unref(policy->paths);
    g_ptr_array_unref(policy->variables);
    g_ptr_array_unref(policy->ignored);
    g_free(policy);
}

int policy_parse(PolicyKey key, const char *word, GError **error)
{
    g_autofree char *typed = g_strdelimit(g_ascii_strdown(word, -1), "_ ", '-');
    for (int value = 0; keys[key].words[value]; value++)
        if (g_str_equal(keys[key].words[value], typed))
            return value;
    g_autofree char *known = g_strjoinv(", ", (char **)keys[key].words);
    fail(error, PULSAR_ERROR_USAGE, "%s must be one of: %s", keys[key].name, known);
    return -1;
}

static void ignore(Policy *policy, const Setting *setting)
{
    g_ptr_array_add(policy->ignored,
                    g_strdup_printf("%s, line %u: a repository can only tighten the sandbox",
                                    setting->file, setting->line));
}

static bool apply_choice(Policy *policy, PolicyKey key, const Setting *setting, PolicyLayer layer,
                         GError **error)
{
    g_autoptr(GError) reason = NULL;
    int value = key == POLICY_ENABLED ? settings_is_yes(setting->value)
                                      : policy_parse(key, setting->value, &reason);
    if (value < 0)
        return fail(error, PULSAR_ERROR_INVALID, "%s", reason->message);

    if (layer == LAYER_REPOSITORY) {
        policy->loosest[key] = MAX(policy->loosest[key], value);
        if (value < policy->value[key]) {
            ignore(policy, setting);
            return true;
        }
    }
    policy->value[key] = value;
    policy->layer[key] = layer;
    return true;
}

static char *expand_path(const char *value)
{
    return g_canonicalize_filename(g_str_has_prefix(value, "~/") ? value + 2 : value,
                                   g_get_home_dir());
}

static bool apply_grant(Policy *policy, const Setting *setting, PolicyLayer layer, GError **error)
{
    const char *value = setting->value;
    bool is_path = !g_str_equal(setting->key, "env");
    if (is_path && *value != '/' && !g_str_has_prefix(value, "~/"))
        return fail(error, PULSAR_ERROR_INVALID, "the path must begin with / or ~/");

    PolicyGrant *grant = g_new(PolicyGrant, 1);
    *grant = (PolicyGrant){
        .name = is_path ? expand_path(value) : g_strdup(value),
        .writable = g_str_equal(setting->key, "allow-rw"),
        .layer = layer,
    };
    g_ptr_array_add(is_path ? policy->paths : policy->variables, grant);
    return true;
}

static bool apply(Policy *policy, const Setting *setting, PolicyLayer layer, GError **error)
{
    bool is_ours = g_str_equal(setting->section, SECTION);
    if (!is_ours && layer >= LAYER_PROJECT)
        return fail(error, PULSAR_ERROR_INVALID, "only [" SECTION "] can be set here");
    if (!is_ours || !*setting->value)
        return true;

    for (PolicyKey key = 0; key < POLICY_KEYS; key++)
        if (g_str_equal(setting->key, keys[key].name))
            return apply_choice(policy, key, setting, layer, error);
    if (layer != LAYER_REPOSITORY)
        return apply_grant(policy, setting, layer, error);
    ignore(policy, setting);
    return true;
}

static bool apply_file(Policy *policy, const char *file, PolicyLayer layer, GError **error)
{
    g_autoptr(Settings) settings = settings_load_file(file, error);
    if (!settings)
        return false;
    const Setting *setting = NULL;
    for (size_t i = 0; (setting = settings_nth(settings, i)); i++) {
        if (!apply(policy, setting, layer, error)) {
            g_prefix_error(error, "%s, line %u: ", file, setting->line);
            return false;
        }
    }
    return true;
}

/* A repository that asks for a sandbox, or for a mode that is one, gets both. */
static void require_sandbox(Policy *policy)
{
    if (!policy->loosest[POLICY_ENABLED] && !policy->loosest[POLICY_MODE])
        return;
    const int least[] = {[POLICY_ENABLED] = true, [POLICY_MODE] = SANDBOX_WORKSPACE};
    for (size_t key = 0; key < G_N_ELEMENTS(least); key++) {
        policy->loosest[key] = MAX(policy->loosest[key], least[key]);
        if (policy->value[key] < least[key]) {
            policy->value[key] = least[key];
            policy->layer[key] = LAYER_REPOSITORY;
        }
    }
}

Policy *policy_load(const Project *project, GError **error)
{
    g_autoptr(Policy) policy = g_new0(Policy, 1);
    policy->paths = g_ptr_array_new_with_free_func(grant_free);
    policy->variables = g_ptr_array_new_with_free_func(grant_free);
    policy->ignored = g_ptr_array_new_with_free_func(g_free);
    for (PolicyKey key = 0; key < POLICY_KEYS; key++)
        policy->value[key] = keys[key].usual;

    g_autofree char *user = policy_file(NULL);
    g_autofree char *here = policy_file(project);
    g_autofree char *repository = g_build_filename(project->root, POLICY_REPOSITORY_FILE, NULL);
    if (!apply_file(policy, SETTINGS_SYSTEM_FILE, LAYER_SYSTEM, error) ||
        !apply_file(policy, user, LAYER_USER, error) ||
        !apply_file(policy, here, LAYER_PROJECT, error) ||
        !apply_file(policy, repository, LAYER_REPOSITORY, error))
        return NULL;
    require_sandbox(policy);
    return g_steal_pointer(&policy);
}

bool policy_override(Policy *policy, PolicyKey key, const char *word, GError **error)
{
    if (!word)
        return true;
    int value = policy_parse(key, word, error);
    if (value < 0)
        return false;
    if (value < policy->loosest[key] && key == POLICY_ENABLED)
        return fail(error, PULSAR_ERROR_DENIED,
                    "this repository requires the sandbox, in " POLICY_REPOSITORY_FILE);
    if (value < policy->loosest[key])
        return fail(error, PULSAR_ERROR_DENIED,
                    "this repository requires %s %s, in " POLICY_REPOSITORY_FILE, keys[key].name,
                    keys[key].words[policy->loosest[key]]);
    policy->value[key] = value;
    policy->layer[key] = LAYER_OPTION;
    return true;
}

bool policy_confines(const Policy *policy)
{
    return policy->value[POLICY_ENABLED] && policy->value[POLICY_MODE] != SANDBOX_FULL_ACCESS;
}

const char *policy_word(const Policy *policy, PolicyKey key)
{
    return keys[key].words[policy->value[key]];
}

char *policy_file(const Project *project)
{
    g_autofree char *name = project ? g_build_filename("projects", project->id, NULL) : NULL;
    return paths_config(name ? name : "config");
}

bool policy_store(const Project *project, PolicyKey key, const char *word, GError **error)
{
    int value = policy_parse(key, word, error);
    g_autofree char *file = policy_file(project);
    return value >= 0 &&
           settings_store_in(file, SECTION, keys[key].name, keys[key].words[value], error);
}

bool policy_allow(const Project *project, const char *path, bool writable, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *real = realpath(whole, NULL);
    if (!real)
        return fail_errno(error, errno, "cannot find %s", whole);
    if (!g_utf8_validate(whole, -1, NULL) || g_regex_match_simple("[\r\n]|\\s$", whole, 0, 0))
        return fail(error, PULSAR_ERROR_INVALID,
                    "the settings cannot hold that name; allow a symlink to it instead");
    g_autofree char *file = policy_file(project);
    return path_check_showable(real, error) &&
           settings_list_in(file, SECTION, "allow-rw", whole, writable, error) &&
           settings_list_in(file, SECTION, "allow", whole, !writable, error);
}

bool policy_hide(const Project *project, const char *path, GError **error)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *file = policy_file(project);
    g_autoptr(Settings) settings = settings_load_file(file, error);
    if (!settings)
        return false;
    bool found = false;
    const Setting *setting = NULL;
    for (size_t i = 0; (setting = settings_nth(settings, i)); i++) {
        g_autofree char *listed = expand_path(setting->value);
        if (!g_str_has_prefix(setting->key, "allow") || !g_str_equal(listed, whole))
            continue;
        if (!settings_list_in(file, SECTION, setting->key, setting->value, false, error))
            return false;
        found = true;
    }
    return found || fail(error, PULSAR_ERROR_NOT_FOUND, "%s is not allowed in %s%s", whole, file,
                         project ? "" : "; for this project's list, add --here");
}

static json_t *describe_grants(const GPtrArray *grants, bool are_paths)
{
    json_t *list = json_array();
    for (size_t i = 0; i < grants->len; i++) {
        const PolicyGrant *grant = grants->pdata[i];
        json_t *entry = json_object();
        json_set_text(entry, are_paths ? "path" : "name", grant->name);
        if (are_paths)
            json_set_bool(entry, "writable", grant->writable);
        json_set_text(entry, "layer", layer_names[grant->layer]);
        json_array_append_new(list, entry);
    }
    return list;
}

json_t *policy_describe(const Policy *policy, const Project *project)
{
    json_t *description = json_object();
    json_set_text(description, "project", project->root);
    json_set_bool(description, "enabled", policy_confines(policy));
    json_set_bool(description, "required", policy->loosest[POLICY_ENABLED]);

    json_t *settings = json_object();
    for (PolicyKey key = 0; key < POLICY_KEYS; key++)
        json_object_set_new(settings, keys[key].name,
                            json_pack("{ssss}", "value", policy_word(policy, key), "layer",
                                      layer_names[policy->layer[key]]));
    json_object_set_new(description, "settings", settings);
    json_object_set_new(description, "allow", describe_grants(policy->paths, true));
    json_object_set_new(description, "env", describe_grants(policy->variables, false));

    json_t *ignored = json_array();
    for (size_t i = 0; i < policy->ignored->len; i++)
        json_array_append_new(ignored, json_text(policy->ignored->pdata[i]));
    json_object_set_new(description, "ignored", ignored);
    return description;
}

static void render_row(GString *out, const char *name, const char *value, const json_t *entry)
{
    g_string_append_printf(out, "%-10s", name);
    text_append_inline(out, value, PATH_MAX);
    if (entry) {
        text_pad(out, 24);
        g_string_append_printf(out, "(%s)", json_get_text(entry, "layer"));
    }
    g_string_append_c(out, '\n');
}

void policy_render(GString *out, const json_t *description)
{
    render_row(out, "project", json_get_text(description, "project"), NULL);
    for (PolicyKey key = 0; key < POLICY_KEYS; key++) {
        const json_t *entry =
            json_object_get(json_object_get(description, "settings"), keys[key].name);
        render_row(out, keys[key].name, json_get_text(entry, "value"), entry);
    }
    json_each (entry, json_object_get(description, "allow"))
        render_row(out, json_get_bool(entry, "writable") ? "allow-rw" : "allow",
                   json_get_text(entry, "path"), entry);
    json_each (entry, json_object_get(description, "env"))
        render_row(out, "env", json_get_text(entry, "name"), entry);
    json_each (line, json_object_get(description, "ignored"))
        render_row(out, "ignored", json_string_value(line), NULL);
}
