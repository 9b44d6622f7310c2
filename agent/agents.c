#include "agent/agents.h"

#include "agent/model/clients.h"
#include "base/error.h"

#define SECTION_PREFIX "agent "

void agent_free(Agent *agent)
{
    g_free(agent->name);
    g_free(agent->label);
    g_free(agent->path);
    g_strfreev(agent->command);
    g_strfreev(agent->ask);
    json_decref(agent->variables);
    g_free(agent);
}

char **agent_names(const Settings *settings)
{
    GPtrArray *names = g_ptr_array_new();
    for (const AgentKind *kind = agent_kinds; kind->name; kind++)
        g_ptr_array_add(names, g_strdup(kind->name));

    const Setting *setting = NULL;
    for (size_t i = 0; (setting = settings_nth(settings, i)); i++) {
        if (!g_str_has_prefix(setting->section, SECTION_PREFIX) ||
            !settings_get(settings, setting->section, "command"))
            continue;
        const char *name = setting->section + strlen(SECTION_PREFIX);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(name));
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(names, false);
}

/* The label counts too, since that is what a notification shows. */
static const AgentKind *kind_named(const char *name)
{
    for (const AgentKind *kind = agent_kinds; kind->name; kind++)
        if (!g_ascii_strcasecmp(kind->name, name) || !g_ascii_strcasecmp(kind->label, name))
            return kind;
    return NULL;
}

Agent *agent_find(const Settings *settings, Login *login, const char *name, GError **error)
{
    g_autoptr(Agent) agent = g_new0(Agent, 1);
    const AgentKind *kind = kind_named(name);
    agent->kind = kind;
    agent->name = g_ascii_strdown(kind ? kind->name : name, -1);

    g_autofree char *section = g_strconcat(SECTION_PREFIX, agent->name, NULL);
    agent->command = settings_get_argv(settings, section, "command");
    if (!agent->command && !kind) {
        g_auto(GStrv) names = agent_names(settings);
        g_autofree char *known = g_strjoinv(", ", names);
        fail(error, PULSAR_ERROR_INVALID, "there is no agent called '%s'; there are: %s", name,
             known);
        return NULL;
    }
    if (!agent->command)
        agent->command = g_strdupv((char *[]){agent->name, NULL});

    agent->ask = settings_get_argv(settings, section, "ask");
    if (!agent->ask)
        agent->ask = g_strdupv(kind ? (char **)kind->ask : (char *[]){"{prompt}", NULL});

    const char *label = settings_get(settings, section, "label");
    agent->label = g_strdup(label ? label : kind ? kind->label : agent->name);
    agent->path = login_find_program(login, agent->command[0]);
    return g_steal_pointer(&agent);
}

bool agent_is_installable(const Agent *agent)
{
    return agent->kind && g_str_equal(agent->command[0], agent->name);
}

static Agent *first_installed(const Settings *settings, Login *login, GError **error)
{
    g_auto(GStrv) names = agent_names(settings);
    for (char **name = names; *name; name++) {
        g_autoptr(Agent) agent = agent_find(settings, login, *name, NULL);
        if (agent && agent->path)
            return g_steal_pointer(&agent);
    }
    fail(error, PULSAR_ERROR_NOT_FOUND,
         "no coding agent is installed; choose one from 'pulsar agent list' and run "
         "'pulsar agent add NAME'");
    return NULL;
}

Agent *agent_find_installed(const Settings *settings, Login *login, const char *name,
                            GError **error)
{
    if (!name && settings_enabled(settings, "agent", "local"))
        return clients_find(settings, login, NULL, error);

    /* No other agent stands in for a chosen one: the report would go to another company. */
    const char *wanted = name ? name : settings_get(settings, "agent", "default");
    if (!wanted)
        return first_installed(settings, login, error);

    g_autoptr(Agent) agent = agent_find(settings, login, wanted, error);
    if (agent && agent->path)
        return g_steal_pointer(&agent);

    if (agent && agent_is_installable(agent))
        fail(error, PULSAR_ERROR_NOT_FOUND, "%s is not installed; run 'pulsar agent add %s'",
             agent->label, agent->name);
    else if (agent)
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "cannot find %s; install it, or correct the command under [agent %s] in the settings",
             agent->command[0], agent->name);
    if (!name)
        g_prefix_error(error, "the default agent: ");
    return NULL;
}

Agent *agent_default(const Settings *settings, GError **error)
{
    g_autoptr(Login) login = login_new();
    return agent_find_installed(settings, login, NULL, error);
}
