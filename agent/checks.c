#include "agent/agents.h"
#include "agent/terminal.h"

/* A server has no terminal and needs none, so only a setting that names a missing one fails. */
static json_t *check_terminal(const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) terminal = terminal_find(settings, &error);
    if (terminal)
        return check_result(CHECK_OK, NULL, "a click opens %s", terminal[0]);
    return check_result(settings_get(settings, "terminal", "command") ? CHECK_FAIL : CHECK_WARN,
                        error->message, "a click on a notification has no terminal to open");
}

static json_t *check_agent(const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Agent) agent = agent_default(settings, &error);
    if (agent)
        return check_result(CHECK_OK, NULL, "crashes go to %s (%s)", agent->label, agent->path);
    return check_result(settings_get(settings, "agent", "default") ? CHECK_FAIL : CHECK_WARN,
                        error->message, "there is no agent to hand a crash to");
}

const Check agent_checks[] = {
    {"terminal", check_terminal},
    {"agent", check_agent},
    {0},
};
