#include "agent/login.h"

#include <pwd.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/run.h"
#include "report/announce/folders.h"

#define SHELL_TIMEOUT_MS 4000
#define ENVIRONMENT_LIMIT ((size_t)4 * 1024 * 1024)

/* Set for the shell, so that a start-up file which runs pulsar does not start another. */
#define PROBE_VARIABLE "PULSAR_LOGIN_PROBE"

struct Login {
    char **environment; /* NULL until the shell was asked; empty if it did not answer */
    bool timed_out;     /* so the answer lacks what some start-up file sets */
};

Login *login_new(void)
{
    return g_new0(Login, 1);
}

void login_free(Login *login)
{
    g_strfreev(login->environment);
    g_free(login);
}

static char *user_shell(void)
{
    const char *shell = g_getenv("SHELL");
    if (shell && g_path_is_absolute(shell))
        return g_strdup(shell);

    struct passwd entry;
    struct passwd *found = NULL;
    char strings[4096];
    (void)getpwuid_r(getuid(), &entry, strings, sizeof strings, &found);
    return g_strdup(found && *found->pw_shell == '/' ? found->pw_shell : "/bin/sh");
}

/* The answer comes through a file of its own, because start-up files print all sorts. */
static char **ask_shell(const char *option, bool *timed_out)
{
    g_auto(Fd) answer = memfd_create("environment", MFD_CLOEXEC);
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/%d", getpid(), answer);
    g_autofree char *command = g_strconcat("exec /usr/bin/env -0 >>", path, NULL);
    g_autofree char *shell = user_shell();
    const char *probe = PROBE_VARIABLE "=1";
    const char *argv[] = {"/usr/bin/env", probe, shell, option, command, NULL};
    int64_t deadline = g_get_monotonic_time() + SHELL_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND;
    g_free(run_capture(argv, SHELL_TIMEOUT_MS, NULL, NULL));
    *timed_out |= g_get_monotonic_time() >= deadline;

    size_t size = 0;
    g_autofree char *text = file_read(path, ENVIRONMENT_LIMIT, &size, NULL);
    g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
    for (size_t at = 0; at < size; at += strlen(text + at) + 1)
        g_strv_builder_add(variables, text + at);
    return g_strv_builder_end(variables);
}

static Login probe(void)
{
    /* Interactive first: version managers install themselves in .bashrc and .zshrc. But such a
     * file may hang or become tmux, and csh takes -l only by itself. */
    static const char *const options[] = {"-lic", "-lc", "-c"};

    bool timed_out = false;
    for (size_t i = 0; i < G_N_ELEMENTS(options) && !g_getenv(PROBE_VARIABLE); i++) {
        g_auto(GStrv) environment = ask_shell(options[i], &timed_out);
        if (*environment)
            return (Login){g_steal_pointer(&environment), timed_out};
    }
    return (Login){g_new0(char *, 1), timed_out};
}

/* Start-up files are slow, and some start daemons, so all of a process's searches share an answer.
 */
static Login recent_answer(void)
{
    static GMutex mutex;
    static Login answer;
    static int64_t asked;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&mutex);

    if (!answer.environment || g_get_monotonic_time() - asked >= G_TIME_SPAN_MINUTE) {
        g_strfreev(answer.environment);
        asked = g_get_monotonic_time();
        answer = probe();
    }
    return (Login){g_strdupv(answer.environment), answer.timed_out};
}

static char **login_environment(Login *login)
{
    if (!login->environment)
        *login = recent_answer();
    return login->environment;
}

/* g_find_program_in_path() knows only this process's PATH, and would try relative folders. */
static char *find_on(const char *search_path, const char *name)
{
    g_auto(GStrv) folders = g_strsplit(search_path ? search_path : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *candidate = g_build_filename(*folder, name, NULL);
        char *found = **folder == '/' ? g_find_program_in_path(candidate) : NULL;
        if (found)
            return found;
    }
    return NULL;
}

static char *local_bin(void)
{
    return g_build_filename(g_get_home_dir(), ".local", "bin", NULL);
}

char *find_program(const char *name)
{
    if (g_str_has_prefix(name, "~/"))
        return find_on(g_get_home_dir(), name + 2);
    if (strchr(name, '/'))
        return find_on("/", name);

    g_autofree char *local = local_bin();
    char *found = find_on(g_getenv("PATH"), name);
    return found ? found : find_on(local, name);
}

char *login_find_program(Login *login, const char *name)
{
    char *found = find_program(name);
    if (found || strchr(name, '/'))
        return found;
    return find_on(g_environ_getenv(login_environment(login), "PATH"), name);
}

static void set_path(const char *first, const char *second)
{
    g_autofree char *local = local_bin();
    g_autofree char *all = g_strjoin(":", first ? first : "", second ? second : "", local, NULL);
    g_auto(GStrv) folders = g_strsplit(all, ":", -1);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GString) path = g_string_new(NULL);
    for (char **folder = folders; *folder; folder++)
        if (**folder && g_hash_table_add(seen, *folder))
            g_string_append_printf(path, "%s%s", path->len ? ":" : "", *folder);
    g_setenv("PATH", path->str, true);
}

static bool find_config(Login *login, char **found, GError **error)
{
    g_auto(GStrv) own = g_get_environ();
    char **shell = login ? login_environment(login) : own;
    if (login && login->timed_out && !folders_config_is_recorded())
        return fail(error, PULSAR_ERROR_FAILED,
                    "your login shell did not say in %d s where the settings are; run "
                    "'pulsar setup'",
                    SHELL_TIMEOUT_MS / 1000);
    return folders_find_config(shell, own, found, error);
}

char *login_config_home(Login *login, GError **error)
{
    char *found = NULL;
    if (!find_config(login, &found, error))
        return NULL;
    if (found)
        return found;
    return login ? folders_config_of(login->environment) : g_strdup(g_get_user_config_dir());
}

bool login_adopt_environment(Login *login, GError **error)
{
    static const char *const of_that_shell[] = {"PATH", "PWD",          "OLDPWD", "SHLVL",
                                                "_",    PROBE_VARIABLE, NULL};

    g_autofree char *config_home = NULL;
    if (!find_config(login, &config_home, error))
        return false;

    char **environment = login_environment(login);
    for (char **variable = environment; *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        if (parts[0] && parts[1] && !g_strv_contains(of_that_shell, parts[0]))
            g_setenv(parts[0], parts[1], true);
    }
    set_path(g_environ_getenv(environment, "PATH"), g_getenv("PATH"));
    if (config_home)
        g_setenv("XDG_CONFIG_HOME", config_home, true);
    return true;
}

/* "node" for a script that begins "#!/usr/bin/env node" or "#!/usr/bin/env -S node --flag". */
static char *interpreter_of(const char *program)
{
    char start[256] = "";
    g_auto(Fd) fd = file_open(program, NULL);
    if (fd < 0 || read(fd, start, sizeof start - 1) < 0 || !g_str_has_prefix(start, "#!"))
        return NULL;

    g_autoptr(GRegex) pattern = g_regex_new("^#! *\\S*/env +(?:-S *)?(\\S+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(pattern, start, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

void login_extend_path(Login *login, const char *program)
{
    const char *path = g_getenv("PATH");
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *interpreter = interpreter_of(program);
    g_autofree char *found = find_on(path, name);
    g_autofree char *found_interpreter = interpreter ? find_on(path, interpreter) : NULL;
    if (!found || (interpreter && !found_interpreter))
        set_path(path, g_environ_getenv(login_environment(login), "PATH"));
}
