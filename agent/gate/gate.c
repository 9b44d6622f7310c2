#include "agent/gate/gate.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/gate/address.h"
#include "agent/gate/pins.h"
#include "agent/gate/pushed.h"
#include "agent/gate/serve.h"
#include "agent/gate/store.h"
#include "base/error.h"
#include "base/paths.h"

#define PROJECT_CONFIG SANDBOX_FOLDER "/project.gitconfig"
#define WRAPPED_GIT "/usr/bin/git"

typedef struct {
    GateHost *host;
    pid_t server;
} Gate;

static Fd listen_at(const char *path)
{
    struct sockaddr_un address = {AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    g_auto(Fd) listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        return -1;
    return g_steal_fd(&listener);
}

static pid_t fork_server(const GateHost *host, Fd listener)
{
    sigset_t all;
    sigset_t usual;
    sigfillset(&all);
    (void)sigprocmask(SIG_BLOCK, &all, &usual);
    pid_t parent = getpid();
    pid_t server = fork();
    if (server == 0) {
        if (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent)
            _exit(1);
        serve(host, listener);
    }
    (void)sigprocmask(SIG_SETMASK, &usual, NULL);
    return server;
}

static void finish(Sandbox *sandbox, void *data)
{
    g_autofree Gate *gate = data;
    g_autoptr(GateHost) host = gate->host;
    (void)kill(gate->server, SIGTERM);
    (void)TEMP_FAILURE_RETRY(waitpid(gate->server, NULL, 0));

    g_autoptr(GError) error = NULL;
    if (sandbox->swept && !host->read_only && !pushed_set_upstreams(host, &error))
        sandbox->say("%s", error->message);
}

static bool load_pins(GateHost *host, GError **error)
{
    g_auto(Fd) lock = gate_store_lock(host->store, error);
    return lock >= 0 && pins_load(host, error);
}

static bool conceal_credentials(Sandbox *sandbox, GError **error)
{
    for (size_t i = 0; i < sandbox->git_files->len; i++) {
        const char *path = sandbox->git_files->pdata[i];
        size_t size = 0;
        g_autofree char *text = file_read(path, GIT_CONFIG_LIMIT, &size, error);
        if (!text)
            return false;
        g_autofree char *concealed = address_conceal_config(text);
        if (concealed || strlen(text) != size)
            sandbox_mount(sandbox, MOUNT_TEXT, concealed ?: text, path);
    }
    return true;
}

/* Only the project and its worktrees include the file, so no other repository sees the mark. */
static void include_upstreams(const GateHost *host, Sandbox *sandbox)
{
    if (!host->git_dir || strchr(host->git_dir, '\n'))
        return;
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (const char *at = host->git_dir; *at; at++)
        g_string_append_printf(pattern, strchr("*?[\\", *at) ? "\\%c" : "%c", *at);
    g_autofree char *quoted = git_config_quote(pattern->str);
    g_string_append_printf(sandbox->git_config,
                           "[includeIf \"gitdir:%s\"]\n\tpath = " PROJECT_CONFIG "\n"
                           "[includeIf \"gitdir:%s/worktrees/*\"]\n\tpath = " PROJECT_CONFIG "\n",
                           quoted, quoted);
    sandbox_mount(sandbox, MOUNT_TEXT,
                  "[pulsar]\n\tproject = true\n[include]\n\tpath = " GATE_UPSTREAMS "\n",
                  PROJECT_CONFIG);
}

/* Only the system's own: any other may be a wrapper too, and find this one on PATH again. */
static void wrap_git(Sandbox *sandbox)
{
    g_autofree char *git = path_find_program("git", sandbox->writable);
    g_autofree char *real = git ? path_resolve(git) : NULL;
    g_autofree char *wrapper = paths_data("gate/git");
    if (g_strcmp0(real, WRAPPED_GIT) == 0)
        sandbox_mount(sandbox, MOUNT_LINK, wrapper, SANDBOX_BIN "/git");
}

static void lead_remotes_here(const GateHost *host, Sandbox *sandbox)
{
    /* A new branch has no upstream until it is pushed, so a bare `git push` must do without. */
    g_string_append(sandbox->git_config, "[push]\n\tdefault = current\n");
    g_autoptr(GString) urls = g_string_new("\n");
    json_each (url, pins_current_urls(host)) {
        g_autofree char *quoted = git_config_quote(json_string_value(url));
        g_string_append_printf(
            sandbox->git_config,
            "[url \"pulsar::%s\"]\n\tinsteadOf = \"%s\"\n\tpushInsteadOf = \"%s\"\n", quoted,
            quoted, quoted);
        g_string_append_printf(urls, "%s\n", json_string_value(url));
    }
    sandbox_mount(sandbox, MOUNT_TEXT, urls->str, GATE_URLS);
}

bool gate_attach(Sandbox *sandbox, GError **error)
{
    g_autoptr(GateHost) host = gate_host_new(sandbox->project, sandbox->policy);
    const char *folder = sandbox_scratch(sandbox, error);
    if (!folder || !load_pins(host, error) || !conceal_credentials(sandbox, error))
        return false;

    g_autofree char *socket_path = g_build_filename(folder, "gate", NULL);
    g_auto(Fd) listener = listen_at(socket_path);
    pid_t server = listener >= 0 ? fork_server(host, listener) : -1;
    if (server < 0)
        return fail_errno(error, errno, "cannot start the gate in %s", folder);

    lead_remotes_here(host, sandbox);
    include_upstreams(host, sandbox);
    wrap_git(sandbox);
    sandbox_mount(sandbox, MOUNT_READ_ONLY, socket_path, GATE_SOCKET);
    sandbox_mount(sandbox, MOUNT_LINK, "pulsar", SANDBOX_BIN "/" GATE_GH);
    sandbox_mount(sandbox, MOUNT_LINK, "pulsar", SANDBOX_BIN "/" GATE_REMOTE_HELPER);

    Gate *gate = g_new(Gate, 1);
    *gate = (Gate){g_steal_pointer(&host), server};
    sandbox_at_end(sandbox, finish, gate);
    return true;
}
