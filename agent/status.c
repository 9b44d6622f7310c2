#include "agent/status.h"

#include "agent/add/receipt.h"
#include "agent/agents.h"
#include "agent/model/model.h"
#include "agent/sandbox/sandbox.h"
#include "system/guard/guard.h"

static const char *source_of(const Agent *agent)
{
    if (!agent->path)
        return NULL;
    if (!agent->kind)
        return "custom";
    const char *installation = receipt_installation(agent->name, agent->path);
    return installation ? installation : "native";
}

static json_t *describe(const Agent *agent, const Agent *chosen)
{
    json_t *entry = json_object();
    json_set_text(entry, "name", agent->name);
    json_set_text(entry, "label", agent->label);
    json_set_bool(entry, "installed", agent->path);
    json_set_text(entry, "source", source_of(agent));
    json_set_text(entry, "path", agent->path);
    json_set_bool(entry, "default", chosen && g_str_equal(agent->name, chosen->name));
    return entry;
}

json_t *agent_status_collect(const Settings *settings)
{
    g_autoptr(Login) login = login_new();
    g_autoptr(GError) problem = NULL;
    g_autoptr(Agent) chosen = agent_find_installed(settings, login, NULL, &problem);

    json_t *agents = json_array();
    g_auto(GStrv) names = agent_names(settings);
    for (char **name = names; *name; name++) {
        g_autoptr(Agent) agent = agent_find(settings, login, *name, NULL);
        if (agent)
            json_array_append_new(agents, describe(agent, chosen));
    }

    json_t *status = json_object();
    json_object_set_new(status, "agents", agents);
    json_set_text(status, "default", chosen ? chosen->name : NULL);
    json_set_text(status, "problem", problem ? problem->message : NULL);
    g_autoptr(Project) project = project_find(NULL, NULL);
    g_autoptr(Policy) policy = project ? policy_load(project, NULL) : NULL;
    bool sandboxed = g_getenv(SANDBOX_VARIABLE) || (policy && policy_confines(policy));
    json_object_set_new(status, "sandbox", json_pack("{sb}", "enabled", sandboxed));
    json_object_set_new(status, "guard", json_pack("{sb}", "enabled", guard_enabled()));
    g_autoptr(Model) model = model_load(NULL);
    json_object_set_new(status, "model", json_pack("{sb}", "enabled", model != NULL));
    return status;
}

void agent_status_render_list(GString *out, const json_t *status)
{
    json_each (agent, json_object_get(status, "agents")) {
        g_string_append_printf(out, "%c %-10s %-13s ", json_get_bool(agent, "default") ? '*' : ' ',
                               json_get_text(agent, "name"), json_get_text(agent, "label"));
        if (json_get_bool(agent, "installed"))
            g_string_append_printf(out, "%-8s %s\n", json_get_text(agent, "source"),
                                   json_get_text(agent, "path"));
        else
            g_string_append(out, "not installed\n");
    }
}

static const char *on_or_off(const json_t *status, const char *key)
{
    return json_get_bool(json_object_get(status, key), "enabled") ? "on" : "off";
}

void agent_status_render(GString *out, const json_t *status)
{
    const char *chosen = json_get_text(status, "default");
    agent_status_render_list(out, status);
    g_string_append_printf(out, "\nDefault   %s\nSandbox   %s\nGuard     %s\nModel     %s\n",
                           chosen ? chosen : json_get_text(status, "problem"),
                           on_or_off(status, "sandbox"), on_or_off(status, "guard"),
                           on_or_off(status, "model"));
}
