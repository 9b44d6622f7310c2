#include "agent/terminal.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "agent/handoff.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/run.h"

/* A terminal that cannot reach the display gives up well within this. */
#define GRACE_MS 2000
#define REPORT_TIMEOUT_MS 120000
#define COMPLAINTS_LIMIT 65536

typedef struct {
    const char *name;
    const char *marker;  /* comes before the command, if anything does */
    const char *desktop; /* whose own terminal it is; "" for all */
} Terminal;

/* In order of preference. `pulsar agent ask` changes folder itself, so none is given one. */
static const Terminal terminals[] = {
    {"xdg-terminal-exec", NULL, ""},
    {"x-terminal-emulator", "-e"},
    {"ptyxis", "--", "GNOME"},
    {"gnome-terminal", "--", "GNOME"},
    {"kgx", "--", "GNOME"},
    {"konsole", "-e", "KDE"},
    {"xfce4-terminal", "-x", "XFCE"},
    {"mate-terminal", "-x", "MATE"},
    {"ghostty", "-e"},
    {"kitty", "--"},
    {"alacritty", "-e"},
    {"foot", "--", "sway"},
    {"xterm", "-e"},
};

/* @path, with the marker that its name calls for. Most terminals that are not listed take -e. */
static char **with_marker(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    const char *marker = "-e";
    for (size_t i = 0; i < G_N_ELEMENTS(terminals); i++)
        if (g_str_equal(terminals[i].name, name))
            marker = terminals[i].marker;
    return g_strdupv((char *[]){(char *)path, (char *)marker, NULL});
}

static bool is_listed(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    for (size_t i = 0; i < G_N_ELEMENTS(terminals); i++)
        if (g_str_equal(terminals[i].name, name))
            return true;
    return false;
}

static char **from_settings(Login *login, char **command, GError **error)
{
    g_autofree char *path = login_find_program(login, command[0]);
    if (!path) {
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "cannot find %s; install it, or correct the command under [terminal] in the settings",
             command[0]);
        return NULL;
    }
    if (!command[1] && is_listed(path))
        return with_marker(path);

    char **words = g_strdupv(command);
    g_free(words[0]);
    words[0] = g_steal_pointer(&path);
    return words;
}

/* The first one installed that belongs to @desktop, or to any if that is NULL. */
static char *first_installed(const char *desktop)
{
    char *path = NULL;
    for (size_t i = 0; !path && i < G_N_ELEMENTS(terminals); i++)
        if (!desktop || (terminals[i].desktop && strstr(desktop, terminals[i].desktop)))
            path = find_program(terminals[i].name);
    return path;
}

/* The login shell is slow to ask, so this comes last. */
static char *first_on_login_path(Login *login)
{
    char *path = NULL;
    for (size_t i = 0; !path && i < G_N_ELEMENTS(terminals); i++)
        path = login_find_program(login, terminals[i].name);
    return path;
}

static const char *session_variable(char **session, const char *name)
{
    return session ? g_environ_getenv(session, name) : g_getenv(name);
}

char **terminal_find(const Settings *settings, GError **error)
{
    g_autoptr(Login) login = login_new();
    g_auto(GStrv) command = settings_get_argv(settings, "terminal", "command");
    if (command)
        return from_settings(login, command, error);

    /* Not this process's variables: the watcher may have started before the desktop set them, and
     * the doctor's shell has some that a click never sees. */
    g_auto(GStrv) session = unit_manager_environment();
    const char *wanted = session_variable(session, "TERMINAL");
    const char *desktop = session_variable(session, "XDG_CURRENT_DESKTOP");
    g_autofree char *path = wanted && *wanted ? login_find_program(login, wanted) : NULL;
    if (!path)
        path = first_installed(desktop ? desktop : "");
    if (!path)
        path = first_installed(NULL);
    if (!path)
        path = first_on_login_path(login);
    if (!path) {
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "no terminal was found; install one, or give its command under [terminal] in the "
             "settings");
        return NULL;
    }
    return with_marker(path);
}

/* For the terminal's stderr. It cannot grow, however long the window stays open. */
static int open_complaints(void)
{
    int fd = memfd_create("terminal-stderr", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (ftruncate(fd, COMPLAINTS_LIMIT) == 0)
        (void)fcntl(fd, F_ADD_SEALS, F_SEAL_GROW);
    return fd;
}

static char *first_complaint(int fd)
{
    char text[256] = "";
    if (pread(fd, text, sizeof text - 1, 0) < 0)
        return g_strdup("");
    g_strchug(text);
    text[strcspn(text, "\r\n")] = '\0';
    return g_utf8_make_valid(text, -1);
}

/* Where there is no user manager, the caller is in no unit that would take the terminal along. */
static bool spawn_detached(const UnitService *service, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add(words, "env");
    g_strv_builder_addv(words, (const char **)service->environment);
    g_strv_builder_add(words, "setsid");
    g_strv_builder_addv(words, (const char **)service->argv);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return g_spawn_async(service->folder, argv, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, error);
}

static char **token_variables(const char *token)
{
    char **variables = g_new0(char *, 3);
    if (token && *token) {
        variables[0] = g_strconcat("XDG_ACTIVATION_TOKEN=", token, NULL);
        variables[1] = g_strconcat("DESKTOP_STARTUP_ID=", token, NULL);
    }
    return variables;
}

static bool start(const Settings *settings, const char *const *command, const char *token,
                  GError **error)
{
    g_auto(GStrv) terminal = terminal_find(settings, error);
    g_autofree char *folder = terminal ? handoff_stable_folder(error) : NULL;
    if (!folder)
        return false;

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)terminal);
    g_strv_builder_addv(words, (const char **)command);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment = token_variables(token);
    g_auto(Fd) complaints = open_complaints();
    const UnitService service = {"Terminal for crash triage", argv, environment, folder,
                                 complaints};

    g_autoptr(GError) unit_error = NULL;
    if (unit_start_service(&service, GRACE_MS, &unit_error))
        return true;
    if (g_error_matches(unit_error, PULSAR_ERROR, PULSAR_ERROR_NOT_FOUND))
        return spawn_detached(&service, error);

    g_autofree char *name = g_path_get_basename(argv[0]);
    g_autofree char *said = first_complaint(complaints);
    return fail(error, PULSAR_ERROR_FAILED, "the terminal %s failed: %s", name,
                *said ? said : unit_error->message);
}

/* Not `pulsar report`, which would read the settings that the user manager's variables name. */
static char *save_report(const char *pulsar, const char *crash, pid_t pid, GError **error)
{
    const char *argv[] = {pulsar, "agent", "ask", "--crash", crash, "--clicked", "--show", NULL};
    g_autofree char *text = run_capture(argv, REPORT_TIMEOUT_MS, NULL, error);
    return text ? handoff_save(text, pid, HANDOFF_OWN_FOLDER, error) : NULL;
}

bool terminal_open(const Settings *settings, TerminalJob job, const char *agent, pid_t pid,
                   const char *token, GError **error)
{
    /* By name: the terminal asks the login shell anew, and might find another default. */
    g_autofree char *named = g_strconcat("--agent=", agent, NULL);
    const char *const job_options[] = {
        [TERMINAL_ASK] = named,
        [TERMINAL_CONFIRM] = "--confirm",
        [TERMINAL_SHOW] = "--show",
    };
    g_autofree char *pulsar = paths_program(PROGRAM_PULSAR);
    g_autofree char *crash = g_strdup_printf("%d", pid);
    const char *command[] = {pulsar,      "agent",          "ask", "--crash", crash,
                             "--clicked", job_options[job], NULL};
    g_autoptr(GError) cause = NULL;
    if (start(settings, command, token, &cause))
        return true;
    g_assert(cause);

    g_autofree char *report = save_report(pulsar, crash, pid, NULL);
    if (report)
        return fail(error, PULSAR_ERROR_FAILED, "%s; the report is in %s", cause->message, report);
    return fail(error, PULSAR_ERROR_FAILED,
                "%s; for the report, run: pulsar report --crash %d --text", cause->message, pid);
}
