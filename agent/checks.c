#include "agent/agents.h"
#include "agent/terminal.h"
#include "report/announce/folders.h"

static bool has_display(char **environment)
{
    return g_environ_getenv(environment, "DISPLAY") ||
           g_environ_getenv(environment, "WAYLAND_DISPLAY");
}

/* NULL if this shell and the watcher read the same settings. */
static json_t *compare_settings(char **own, char **session)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *in_use = NULL;
    g_autofree char *without_shell = NULL;
    if (!folders_find_config(own, session, &in_use, &error) ||
        !folders_find_config(session, session, &without_shell, &error))
        return check_result(CHECK_FAIL, error->message,
                            "a click makes no report, since you have two settings files");

    g_autofree char *here = folders_config_of(own);
    if (in_use && !g_str_equal(in_use, here))
        return check_result(CHECK_WARN,
                            "move that folder to this shell's XDG_CONFIG_HOME, or set the variable",
                            "the watcher reads %s/pulsar, but this shell does not", in_use);
    if (in_use && !without_shell)
        return check_result(CHECK_WARN, "run 'pulsar setup'",
                            "the watcher finds %s/pulsar only if your login shell sets "
                            "XDG_CONFIG_HOME",
                            in_use);
    return NULL;
}

/* The watcher and a click get the user manager's variables, which a shell's files do not set. */
static json_t *check_session(G_GNUC_UNUSED const Settings *settings)
{
    g_auto(GStrv) session = unit_manager_environment();
    g_auto(GStrv) own = g_get_environ();
    if (!session)
        return check_result(CHECK_SKIP, NULL, "no user manager answers");

    json_t *difference = compare_settings(own, session);
    if (difference)
        return difference;
    if (has_display(own) && !has_display(session))
        return check_result(CHECK_WARN,
                            "run 'systemctl --user import-environment DISPLAY WAYLAND_DISPLAY "
                            "XAUTHORITY', and have your desktop run it at start",
                            "the user manager knows no display, so a click cannot open a terminal");
    return check_result(CHECK_OK, NULL, "the user manager has the variables that Pulsar needs");
}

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
    return check_result(
        settings_get(settings, "agent", "default") ? CHECK_FAIL : CHECK_WARN, error->message,
        "there is no agent to hand a crash to%s",
        settings_enabled(settings, "notify", "without-agent") ? "" : ", so none is announced");
}

const Check agent_checks[] = {
    {"session", check_session},
    {"terminal", check_terminal},
    {"agent", check_agent},
    {0},
};
