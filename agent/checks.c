#include "agent/agents.h"
#include "agent/terminal.h"

static bool has_display(char **environment)
{
    return g_environ_getenv(environment, "DISPLAY") ||
           g_environ_getenv(environment, "WAYLAND_DISPLAY");
}

static char *xdg_folder(char **environment, const char *variable, const char *usual)
{
    const char *value = g_environ_getenv(environment, variable);
    return g_canonicalize_filename(value && *value ? value : usual, g_get_home_dir());
}

/* The watcher and a click get the user manager's variables, which a shell's files do not set. */
static json_t *check_session(G_GNUC_UNUSED const Settings *settings)
{
    static const struct {
        const char *variable;
        const char *usual;
        const char *effect;
    } folders[] = {
        {"XDG_CONFIG_HOME", ".config",
         "the watcher and a click miss your settings, [redact] among them, and your ignore list"},
        {"XDG_STATE_HOME", ".local/state", "'pulsar doctor crashes' misses what was announced"},
    };
    g_auto(GStrv) session = unit_manager_environment();
    g_auto(GStrv) own = g_get_environ();
    if (!session)
        return check_result(CHECK_SKIP, NULL, "no user manager answers");

    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *here = xdg_folder(own, folders[i].variable, folders[i].usual);
        g_autofree char *there = xdg_folder(session, folders[i].variable, folders[i].usual);
        if (g_str_equal(here, there))
            continue;
        g_autofree char *fix =
            g_strdup_printf("put %s=%s in ~/.config/environment.d/xdg.conf, and log in again",
                            folders[i].variable, here);
        return check_result(CHECK_WARN, fix, "the user manager has another %s, so %s",
                            folders[i].variable, folders[i].effect);
    }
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
