#include "agent/model/clients.h"

#include "agent/add/jsonc.h"
#include "agent/add/registration.h"
#include "agent/model/key.h"
#include "base/error.h"

#define PROVIDER_SECTION "provider"
#define PROVIDER "pulsar"
#define PROVIDER_LABEL "Local (Pulsar)"
#define OPENCODE_MODEL PROVIDER "/" MODEL_ALIAS
#define OPENCODE_SETTINGS "OPENCODE_CONFIG_CONTENT"
#define AIDER_MODEL "openai/" MODEL_ALIAS

static const char *const capable[] = {"opencode", "aider", NULL};

static Agent *first_installed(const Settings *settings, Login *login, GError **error)
{
    const char *chosen = settings_get(settings, "agent", "default");
    Agent *agent = chosen ? agent_find_installed(settings, login, chosen, NULL) : NULL;
    if (agent && !g_strv_contains(capable, agent->name))
        g_clear_pointer(&agent, agent_free);
    for (const char *const *name = capable; *name && !agent; name++)
        agent = agent_find_installed(settings, login, *name, NULL);
    if (!agent)
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "the local model needs opencode or aider; run 'pulsar agent add opencode'");
    return agent;
}

Agent *clients_find(const Settings *settings, Login *login, const char *name, GError **error)
{
    g_autoptr(Agent) agent = name ? agent_find_installed(settings, login, name, error)
                                  : first_installed(settings, login, error);
    if (!agent)
        return NULL;
    if (!g_strv_contains(capable, agent->name)) {
        fail(error, PULSAR_ERROR_INVALID,
             "%s cannot be held to the local model; use opencode or aider", agent->label);
        return NULL;
    }
    g_autofree char *label = agent->label;
    agent->label = g_strconcat(label, " (local)", NULL);
    return g_steal_pointer(&agent);
}

static json_t *provider_entry(const Model *model)
{
    g_autofree char *url = model_url(model);
    g_autofree char *key_path = model_key_path();
    return json_pack("{ss ss s{ss so} s{s{ss s{si si}}}}", "name", PROVIDER_LABEL, "npm",
                     "@ai-sdk/openai-compatible", "options", "baseURL", url, "apiKey",
                     json_format("{file:%s}", key_path), "models", MODEL_ALIAS, "name",
                     "Local model", "limit", "context", model->context, "output",
                     model->context / 4);
}

/* These settings outrank the user's and the project's. */
static char *opencode_settings(const Model *model, GError **error)
{
    const char *given = g_getenv(OPENCODE_SETTINGS);
    g_autoptr(json_t) settings = jsonc_parse(given && *given ? given : "{}", error);
    if (!settings) {
        g_prefix_error(error, "cannot understand $" OPENCODE_SETTINGS ": ");
        return NULL;
    }
    g_autoptr(json_t) ours = json_pack(
        "{s{so} s[s] s[] ss ss ss sb s{ss ss ss}}", PROVIDER_SECTION, PROVIDER,
        provider_entry(model), "enabled_providers", PROVIDER, "disabled_providers", "model",
        OPENCODE_MODEL, "small_model", OPENCODE_MODEL, "share", "disabled", "autoupdate", false,
        "permission", "webfetch", "deny", "websearch", "deny", "codesearch", "deny");
    /* One word stands for all tools, and must outlive the merge. */
    json_t *approvals = json_object_get(settings, "permission");
    if (json_is_string(approvals))
        json_object_set_new(settings, "permission", json_pack("{sO}", "*", approvals));
    json_object_update_recursive(settings, ours);
    g_autofree char *text = json_dumps(settings, JSON_COMPACT);
    if (!text)
        fail(error, PULSAR_ERROR_INVALID, "opencode takes only paths that are UTF-8");
    return g_steal_pointer(&text);
}

static bool confine_opencode(const Model *model, GStrvBuilder *words, json_t *variables,
                             GError **error)
{
    g_autofree char *settings = opencode_settings(model, error);
    if (!settings)
        return false;
    g_strv_builder_add_many(words, "--model", OPENCODE_MODEL, NULL);
    json_set_text(variables, OPENCODE_SETTINGS, settings);
    json_set_text(variables, "OPENCODE_DISABLE_SHARE", "1");
    json_set_text(variables, "OPENCODE_DISABLE_MODELS_FETCH", "1");
    return true;
}

/* Options outrank aider's settings and .env files, and OPENAI_BASE_URL outranks its own option. */
static void add_aider_options(GStrvBuilder *words, const Model *model)
{
    g_autofree char *url = model_url(model);
    g_autofree char *base = g_strconcat("OPENAI_BASE_URL=", url, NULL);
    g_strv_builder_add_many(words, "--model", AIDER_MODEL, "--weak-model", AIDER_MODEL,
                            "--editor-model", AIDER_MODEL, "--openai-api-base", url, "--set-env",
                            base, "--no-analytics", "--no-check-update", "--no-detect-urls",
                            "--no-show-model-warnings", NULL);
}

static bool confine_aider(const Model *model, GStrvBuilder *words, json_t *variables,
                          GError **error)
{
    g_autofree char *key = model_key_read(error);
    if (!key)
        return false;
    add_aider_options(words, model);
    json_set_text(variables, "AIDER_OPENAI_API_KEY", key);
    json_set_text(variables, "LITELLM_LOCAL_MODEL_COST_MAP", "True");
    return true;
}

/* A proxy would be handed the requests, report and all. */
static void bypass_proxies(json_t *variables)
{
    const char *given = g_getenv("no_proxy") ? g_getenv("no_proxy") : g_getenv("NO_PROXY");
    g_autofree char *hosts = g_strjoin(",", MODEL_HOST, given && *given ? given : NULL, NULL);
    json_set_text(variables, "no_proxy", hosts);
    json_set_text(variables, "NO_PROXY", hosts);
}

bool clients_confine(Agent *agent, const Model *model, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_autoptr(json_t) variables = json_object();
    g_strv_builder_addv(words, (const char **)agent->command);
    if (!(g_str_equal(agent->name, "aider") ? confine_aider : confine_opencode)(model, words,
                                                                                variables, error))
        return false;
    bypass_proxies(variables);
    g_strfreev(agent->command);
    agent->command = g_strv_builder_end(words);
    agent->variables = g_steal_pointer(&variables);
    return true;
}

char *clients_aider_command(const Model *model)
{
    g_autofree char *path = model_key_path();
    g_autofree char *quoted = g_shell_quote(path);
    g_autofree char *url = model_url(model);
    return g_strdup_printf("OPENAI_API_KEY=$(cat %s) OPENAI_BASE_URL=%s aider --model " AIDER_MODEL,
                           quoted, url);
}

static const AgentKind *opencode(void)
{
    const AgentKind *kind = agent_kinds;
    while (kind->mcp_form != MCP_FORM_OPENCODE)
        kind++;
    return kind;
}

bool clients_have_provider(void)
{
    for (const char *const *name = opencode()->mcp_files; *name; name++) {
        g_autofree char *file = agent_place_path(&opencode()->home, *name);
        if (registration_exists_in(PROVIDER_SECTION, file, NULL))
            return true;
    }
    return false;
}

bool clients_add_provider(const Model *model, Receipt *receipt, Say say, GError **error)
{
    if (!receipt_undo_after(receipt, 0, NULL, error))
        return false;

    g_autofree char *chosen = NULL;
    for (const char *const *name = opencode()->mcp_files; *name; name++) {
        g_autofree char *file = agent_place_path(&opencode()->home, *name);
        g_autoptr(GError) unreadable = NULL;
        if (registration_exists_in(PROVIDER_SECTION, file, &unreadable) || unreadable) {
            say("Skipped opencode's provider: %s%s", unreadable ? unreadable->message : file,
                unreadable ? "" : " has one of your own called " PROVIDER);
            return true;
        }
        if (!chosen && (g_file_test(file, G_FILE_TEST_EXISTS) || !name[1]))
            chosen = g_steal_pointer(&file);
    }

    g_autoptr(json_t) item =
        registration_plan_entry("provider", chosen, PROVIDER_SECTION, provider_entry(model));
    if (!receipt_make(receipt, item, error))
        return false;
    say("opencode has the provider \"" PROVIDER_LABEL "\", in %s", chosen);
    return true;
}
