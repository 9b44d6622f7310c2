#include "agent/sandbox/view.h"

#include <errno.h>
#include <unistd.h>

#include "agent/add/receipt.h"
#include "agent/sandbox/beneath.h"
#include "base/error.h"
#include "base/paths.h"

#define MOST_LINKS 40
#define ACCOUNTS_FILE "/etc/passwd"
#define ACCOUNTS_LIMIT ((size_t)16 * 1024 * 1024)
#define PROFILE_FILE "/etc/profile"
#define PROFILE_LIMIT ((size_t)1024 * 1024)
#define SHEBANG_LIMIT 256

/* Of /var, only what describes the installed software, and openSUSE's certificates. */
static const char *const system_folders[] = {
    "/usr",          "/etc",
    "/opt",          "/sys",
    "/bin",          "/sbin",
    "/lib",          "/lib32",
    "/lib64",        "/libx32",
    "/nix/store",    "/var/opt",
    "/var/usrlocal", "/var/lib/alternatives",
    "/var/lib/dpkg", "/var/lib/pacman",
    "/var/lib/rpm",  "/var/lib/ca-certificates",
};

static const char *const harmless_variables[] = {
    "USER",
    "LOGNAME",
    "SHELL",
    "LANG",
    "LANGUAGE",
    "LC_*",
    "TZ",
    "TERM",
    "TERM_PROGRAM*",
    "COLORTERM",
    "COLORFGBG",
    "NO_COLOR",
    "EDITOR",
    "VISUAL",
    "PAGER",
    "GIT_AUTHOR_*",
    "GIT_COMMITTER_*",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "NODE_EXTRA_CA_CERTS",
    "?SAN_OPTIONS",
    "UBSAN_OPTIONS",
    NULL,
};

static const char *const proxy_variables[] = {
    "http_proxy",  "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY",
    "HTTPS_PROXY", "ALL_PROXY",   "NO_PROXY",  NULL,
};

static bool matches_any(const char *const *globs, const char *name)
{
    for (; globs && *globs; globs++)
        if (g_pattern_match_simple(*globs, name))
            return true;
    return false;
}

static bool passes(const Sandbox *sandbox, const char *name, const char *value)
{
    const GPtrArray *granted = sandbox->policy->variables;
    for (size_t i = 0; i < granted->len; i++)
        if (g_pattern_match_simple(((const PolicyGrant *)granted->pdata[i])->name, name))
            return true;
    const AgentKind *kind = sandbox->agent ? sandbox->agent->kind : NULL;
    return matches_any(harmless_variables, name) ||
           (kind && matches_any(kind->own_variables, name)) ||
           (matches_any(proxy_variables, name) && !strchr(value, '@'));
}

static void add_environment(Sandbox *sandbox)
{
    g_auto(GStrv) names = g_listenv();
    for (char **each = names; *each; each++) {
        const char *text = g_getenv(*each);
        if (text && passes(sandbox, *each, text))
            sandbox_setenv(sandbox, *each, text);
    }
    g_autofree char *path = g_strconcat(SANDBOX_BIN ":", g_getenv("PATH") ?: USUAL_PATH, NULL);
    sandbox_setenv(sandbox, "PATH", path);
    sandbox_setenv(sandbox, "HOME", g_get_home_dir());
    sandbox_setenv(sandbox, SANDBOX_VARIABLE, "1");
}

/* Whether the host's own @path is seen inside already. */
static bool is_shown(const Sandbox *sandbox, const char *path)
{
    g_autofree char *folder = g_strdup(path);
    for (; *folder; *strrchr(folder, '/') = '\0') {
        const Mount *mount = g_tree_lookup(sandbox->mounts, folder);
        if (mount)
            return mount->kind == MOUNT_LINK || g_strcmp0(mount->source, folder) == 0;
    }
    return false;
}

static void show(Sandbox *sandbox, const char *path)
{
    if (!is_shown(sandbox, path) && access(path, F_OK) == 0)
        sandbox_mount(sandbox, MOUNT_READ_ONLY, path, path);
}

static void add_pulsar(Sandbox *sandbox)
{
    g_autofree char *pulsar = paths_program(PROGRAM_PULSAR);
    g_autofree char *init = paths_program(PROGRAM_INIT);
    g_autofree char *unwinder = paths_program(PROGRAM_UNWINDER);
    g_autofree char *data = paths_data("");
    const char *paths[] = {pulsar, init, unwinder, data};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
        show(sandbox, paths[i]);
    sandbox_mount(sandbox, MOUNT_LINK, pulsar, SANDBOX_BIN "/pulsar");

    /* Its settings may list values to redact. */
    if (access(SETTINGS_SYSTEM_FILE, F_OK) == 0) {
        g_autofree char *settings = path_resolve(SETTINGS_SYSTEM_FILE);
        sandbox_mount(sandbox, MOUNT_TEXT, "", settings);
    }
}

/* The services that know an account from LDAP or systemd-homed are out of reach inside. */
static void add_account(Sandbox *sandbox)
{
    g_autofree char *accounts = file_read(ACCOUNTS_FILE, ACCOUNTS_LIMIT, NULL, NULL);
    g_autofree char *listed = g_strdup_printf("(?m)^[^:\n]*:[^:\n]*:%u:", getuid());
    if (!accounts || g_regex_match_simple(listed, accounts, G_REGEX_RAW, 0))
        return;
    g_autofree char *text =
        g_strdup_printf("%s:x:%u:%u::%s:%s\n%s", g_get_user_name(), getuid(), getgid(),
                        g_get_home_dir(), g_getenv("SHELL") ?: "/bin/sh", accounts);
    g_autofree char *real = path_resolve(ACCOUNTS_FILE);
    sandbox_mount(sandbox, MOUNT_TEXT, text, real);
}

/* Agents run commands in login shells, and Debian's profile gives those a new PATH, without the
 * gate's programs. */
static void keep_path_at_login(Sandbox *sandbox)
{
    g_autofree char *profile = file_read(PROFILE_FILE, PROFILE_LIMIT, NULL, NULL);
    if (!profile || !strstr(profile, "PATH="))
        return;
    g_autofree char *text = g_strconcat("pulsar_path=$PATH\n", profile,
                                        "\nPATH=$pulsar_path:$PATH\nunset pulsar_path\n", NULL);
    g_autofree char *real = path_resolve(PROFILE_FILE);
    sandbox_mount(sandbox, MOUNT_TEXT, text, real);
}

/* Each mount costs bubblewrap a reading of the whole mount table. */
static bool has_entries(const char *folder)
{
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    return listing ? g_dir_read_name(listing) != NULL : errno == EACCES;
}

void view_add_system(Sandbox *sandbox)
{
    for (size_t i = 0; i < G_N_ELEMENTS(system_folders); i++) {
        const char *folder = system_folders[i];
        g_autofree char *target = g_file_read_link(folder, NULL);
        if (target)
            sandbox_mount(sandbox, MOUNT_LINK, target, folder);
        else if (has_entries(folder))
            show(sandbox, folder);
    }

    g_autofree char *runtime = g_strdup_printf("/run/user/%u", getuid());
    const char *empty[] = {"/tmp", "/var/tmp", runtime, sandbox->home};
    for (size_t i = 0; i < G_N_ELEMENTS(empty); i++)
        sandbox_mount(sandbox, MOUNT_EMPTY, NULL, empty[i]);
    sandbox_mount(sandbox, MOUNT_LINK, "../run", "/var/run");
    g_autofree char *home = g_canonicalize_filename(g_get_home_dir(), "/");
    if (!g_str_equal(home, sandbox->home))
        sandbox_mount(sandbox, MOUNT_LINK, sandbox->home, home);

    add_environment(sandbox);
    sandbox_setenv(sandbox, "XDG_RUNTIME_DIR", runtime);
    add_account(sandbox);
    keep_path_at_login(sandbox);
    add_pulsar(sandbox);
}

/* A sandbox that may write above @path could have made it a link to anywhere. */
static bool may_be_planted(const Sandbox *sandbox, const char *path, const char *real)
{
    const GPtrArray *grants = sandbox->policy->paths;
    for (size_t i = 0; i < grants->len; i++) {
        const PolicyGrant *other = grants->pdata[i];
        g_autofree char *other_real = path_resolve(other->name);
        if (other->writable && path_is_within(path, other->name) &&
            !path_is_within(real, other_real))
            return true;
    }
    return false;
}

/* The file is the sandbox's to write, so nothing is shown, or even named, on its word. */
static void note_borrowed_objects(const Sandbox *sandbox)
{
    const Project *project = sandbox->project;
    if (!project->git_dir)
        return;
    g_autofree char *objects = g_build_filename(project->git_dir, "objects", NULL);
    g_autofree char *file = g_build_filename(objects, "info", "alternates", NULL);
    g_autofree char *text = file_read(file, PATH_MAX, NULL, NULL);
    g_auto(GStrv) lines = g_strsplit(text ?: "", "\n", -1);
    for (char **line = lines; *line; line++) {
        g_autofree char *lender = g_canonicalize_filename(*line, objects);
        if (!is_shown(sandbox, lender)) {
            sandbox->say("git will fail inside, since this clone borrows objects from outside the "
                         "project; to copy them in, run 'git repack -a' and then remove %s",
                         file);
            return;
        }
    }
}

bool view_add_allowed(Sandbox *sandbox, GError **error)
{
    const Policy *policy = sandbox->policy;
    const char *root = sandbox->project->root;
    for (size_t i = 0; i < policy->paths->len; i++) {
        const PolicyGrant *grant = policy->paths->pdata[i];
        g_autofree char *real = path_resolve(grant->name);
        if (access(real, F_OK) < 0 || path_is_within(grant->name, root) ||
            path_is_within(real, root))
            continue;
        bool writable = grant->writable && policy->value[POLICY_MODE] != SANDBOX_READ_ONLY;
        if (!path_check_showable(real, error) ||
            (may_be_planted(sandbox, grant->name, real) &&
             !fail(error, PULSAR_ERROR_DENIED, "it leads out of a writable folder, to %s", real)) ||
            (writable && path_is_within(root, real) &&
             !fail(error, PULSAR_ERROR_DENIED, "writing there could swap the whole project"))) {
            g_prefix_error(error, "the allowed path %s: ", grant->name);
            return false;
        }
        sandbox_mount(sandbox, writable ? MOUNT_WRITABLE : MOUNT_READ_ONLY, real, grant->name);
    }
    note_borrowed_objects(sandbox);
    return true;
}

/* The installation that @program cannot run without: npm's, a virtual environment, a Python. */
static char *package_of(const Sandbox *sandbox, const char *program)
{
    const char *modules = strstr(program, "/node_modules/");
    if (modules)
        return g_strndup(program, (size_t)(modules - program) + strlen("/node_modules"));

    g_autofree char *prefix = g_canonicalize_filename("../..", program);
    g_autofree char *shared = g_build_filename(sandbox->home, ".local", NULL);
    g_autofree char *venv = g_build_filename(prefix, "pyvenv.cfg", NULL);
    bool is_python = access(venv, F_OK) == 0 || g_str_has_prefix(beneath_name(program), "python3.");
    if (is_python && !g_str_equal(prefix, shared) && path_check_showable(prefix, NULL))
        return g_steal_pointer(&prefix);
    return NULL;
}

static void show_program(Sandbox *sandbox, const char *program)
{
    g_autofree char *path = g_strdup(program);
    for (unsigned links = 0; path && links < MOST_LINKS; links++) {
        /* What is in the project may lead anywhere. */
        if (path_is_within(path, sandbox->project->root))
            return;
        g_autofree char *package = package_of(sandbox, path);
        g_autofree char *target = g_file_read_link(path, NULL);
        if (package || !target)
            show(sandbox, package ? package : path);

        g_autofree char *folder = g_path_get_dirname(path);
        g_free(path);
        path = target ? g_canonicalize_filename(target, folder) : NULL;
    }
}

/* Returns its path inside, which has the same name and is on PATH. */
static char *link_program(Sandbox *sandbox, const char *path)
{
    if (path_is_within(path, sandbox->project->root))
        return g_strdup(path);
    g_autofree char *real = path_resolve(path);
    show_program(sandbox, real);
    char *inside = g_build_filename(SANDBOX_BIN, beneath_name(path), NULL);
    sandbox_mount(sandbox, MOUNT_LINK, real, inside);
    return inside;
}

static void add_interpreter(Sandbox *sandbox, const char *script)
{
    char line[SHEBANG_LIMIT + 1] = "";
    g_auto(Fd) fd = file_open(script, NULL);
    if (read(fd, line, SHEBANG_LIMIT) < 0 || !g_str_has_prefix(line, "#!"))
        return;
    *strchrnul(line, '\n') = '\0';
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(line + 2, NULL, &words, NULL) || !g_path_is_absolute(words[0]))
        return;
    if (!g_str_has_suffix(words[0], "/env")) {
        show_program(sandbox, words[0]);
        return;
    }
    char **name = words + 1;
    while (*name && (**name == '-' || strchr(*name, '=')))
        name++;
    g_autofree char *found = *name ? g_find_program_in_path(*name) : NULL;
    if (found && !is_shown(sandbox, found))
        g_free(link_program(sandbox, found));
}

char *view_add_program(Sandbox *sandbox, const char *path, GError **error)
{
    if (g_strcmp0(receipt_installation(sandbox->agent->name, path), "toolbox") == 0) {
        fail(error, PULSAR_ERROR_DENIED,
             "%s runs in a toolbox, which sees the whole home folder; install it on the host",
             sandbox->agent->label);
        return NULL;
    }
    g_autofree char *real = path_resolve(path);
    if (!path_is_within(real, sandbox->project->root))
        add_interpreter(sandbox, path);
    return link_program(sandbox, path);
}
