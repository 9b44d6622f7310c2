#include "agent/add/install.h"

#include <stdio.h>
#include <sys/stat.h>

#include "agent/add/toolbox.h"
#include "base/error.h"

/* For a toolbox, which has the host's distribution and no language tools. $1 is a test that
 * passes if they are there; $2 to $4 are their packages. */
#define FETCH_TOOLS                                                                                \
    "$1 >/dev/null 2>&1 && exit; "                                                                 \
    "if command -v dnf >/dev/null; then sudo dnf install -y $2; "                                  \
    "elif command -v apt-get >/dev/null; then sudo apt-get update && sudo apt-get install -y $3; " \
    "else sudo pacman -Sy --noconfirm $4; fi"

static const struct {
    const char *program;
    const char *test;
    const char *dnf;
    const char *apt;
    const char *pacman;
} installers[] = {
    [PACKAGE_NPM] = {"npm", "npm --version", "npm", "npm", "npm"},
    [PACKAGE_PYTHON] = {"python3", "python3 -m ensurepip --version", "python3-pip", "python3-venv",
                        "python-pip"},
};

/* On the user's terminal: downloads take a while, and their errors are the best explanation. */
static bool run_visibly(bool as_toolbox_root, const char *const *command, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (as_toolbox_root)
        g_strv_builder_add_many(words, TOOLBOX_RUN, "sudo", NULL);
    g_strv_builder_addv(words, (const char **)command);
    g_auto(GStrv) argv = g_strv_builder_end(words);

    (void)fflush(stdout);
    int status = 0;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_CHILD_INHERITS_STDIN;
    if (!g_spawn_sync(NULL, argv, NULL, flags, NULL, NULL, NULL, NULL, &status, error))
        return false;
    return status == 0 || fail(error, PULSAR_ERROR_FAILED, "%s failed; see above", command[0]);
}

static bool fill_prefix(const AgentKind *kind, const char *prefix, bool in_toolbox, GError **error)
{
    g_autofree char *pip = g_build_filename(prefix, "bin", "pip", NULL);
    /* Some packages put their program in place by a script, which npm 12 runs only if named. */
    g_autofree char *own_scripts = g_strconcat("--allow-scripts=", kind->package, NULL);
    const char *npm_install[] = {"npm",      "install", "--global",    own_scripts,
                                 "--prefix", prefix,    kind->package, NULL};
    const char *venv[] = {"python3", "-m", "venv", prefix, NULL};
    const char *pip_install[] = {pip, "install", kind->package, NULL};
    if (kind->package_kind == PACKAGE_NPM)
        return run_visibly(in_toolbox, npm_install, error);
    return run_visibly(in_toolbox, venv, error) && run_visibly(in_toolbox, pip_install, error);
}

/* npm succeeds even where it was told to skip the script, or Node.js is too old for the package. */
static bool try_program(const char *program, bool in_toolbox, GError **error)
{
    const char *on_host[] = {program, "--version", NULL};
    const char *inside[] = {TOOLBOX_RUN, program, "--version", NULL};
    if (run_visibly(false, in_toolbox ? inside : on_host, error))
        return true;
    g_prefix_error(error, "it does not start: ");
    return false;
}

static bool prepare_toolbox(const AgentKind *kind, Say say, GError **error)
{
    if (!toolbox_exists()) {
        const char *create[] = {"toolbox", "--assumeyes", "create", TOOLBOX_NAME, NULL};
        if (!run_visibly(false, create, error))
            return false;
        say("Created the toolbox %s", TOOLBOX_NAME);
    }
    const __auto_type installer = &installers[kind->package_kind];
    const char *fetch[] = {
        TOOLBOX_RUN,     "sh",           "-c",           FETCH_TOOLS,       "sh",
        installer->test, installer->dnf, installer->apt, installer->pacman, NULL};
    return run_visibly(false, fetch, error);
}

static bool prepare_host(const AgentKind *kind, Login *login, GError **error)
{
    const char *name = installers[kind->package_kind].program;
    g_autofree char *installer = login_find_program(login, name);
    if (!installer)
        return fail(error, PULSAR_ERROR_NOT_FOUND, "it needs %s; install that package first", name);
    login_extend_path(login, installer);
    return true;
}

static json_t *shim_item(const char *shim, const char *program, bool in_toolbox)
{
    if (!in_toolbox)
        return receipt_item("link", shim, "target", program);
    g_autofree char *text = toolbox_shim(program);
    return receipt_item("script", shim, "text", text);
}

static char *prefix_of(const char *name, bool in_toolbox)
{
    if (in_toolbox)
        return g_build_filename(TOOLBOX_PREFIXES, name, NULL);
    /* GLib takes a relative XDG_DATA_HOME as it is, and a link to that would lead nowhere. */
    g_autofree char *data = g_canonicalize_filename(g_get_user_data_dir(), g_get_home_dir());
    return g_build_filename(data, "pulsar", "agents", name, NULL);
}

static bool install(const AgentKind *kind, const char *shim, Login *login, Receipt *receipt,
                    Say say, GError **error)
{
    bool in_toolbox = toolbox_is_available();
    if (!(in_toolbox ? prepare_toolbox(kind, say, error) : prepare_host(kind, login, error)))
        return false;

    g_autofree char *prefix = prefix_of(kind->name, in_toolbox);
    g_autofree char *program = g_build_filename(prefix, "bin", kind->name, NULL);
    g_autoptr(json_t) folder = receipt_item(in_toolbox ? "toolbox" : "prefix", prefix, NULL, NULL);
    g_autoptr(json_t) item = shim_item(shim, program, in_toolbox);

    /* A run that was cut short leaves a prefix, which the installer can finish. */
    if ((!receipt_find(receipt, prefix) && !receipt_make(receipt, folder, error)) ||
        !fill_prefix(kind, prefix, in_toolbox, error) || !try_program(program, in_toolbox, error))
        return false;
    if (!receipt_undo(receipt, shim, error) || !receipt_make(receipt, item, error))
        return false;
    say("Installed %s in %s%s, as %s", kind->package, in_toolbox ? "the toolbox's " : "", prefix,
        shim);
    return true;
}

bool install_is_needed(const Agent *agent, const Receipt *receipt)
{
    if (!agent->path)
        return true;
    /* The shim outlives a toolbox that was removed, as toolboxes are at each new release. */
    g_autofree char *prefix = prefix_of(agent->name, true);
    return g_strcmp0(receipt_installation(agent->name, agent->path), "toolbox") == 0 &&
           !receipt_find(receipt, prefix);
}

bool install_agent(Agent *agent, Login *login, Receipt *receipt, Say say, GError **error)
{
    g_autofree char *shim = g_build_filename(g_get_home_dir(), ".local", "bin", agent->name, NULL);
    struct stat status;
    if (lstat(shim, &status) == 0 && !receipt_find(receipt, shim))
        return fail(error, PULSAR_ERROR_FAILED,
                    "%s is in the way and cannot be run; repair it or move it aside", shim);

    size_t before = receipt_length(receipt);
    if (!install(agent->kind, shim, login, receipt, say, error)) {
        (void)receipt_undo_after(receipt, before, NULL, NULL);
        g_prefix_error(error, "cannot install %s: ", agent->label);
        return false;
    }
    g_free(agent->path);
    agent->path = g_steal_pointer(&shim);
    return true;
}
