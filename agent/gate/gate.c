#include "agent/gate/gate.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/gate/pins.h"
#include "agent/gate/pushed.h"
#include "agent/gate/serve.h"
#include "agent/gate/store.h"
#include "base/error.h"
#include "base/paths.h"

#define SESSION_PREFIX "session-"

struct Gate {
    GateHost *host;
    char *git_config;
    Fd folder; /* locked while the session lasts */
    pid_t server;
};

static const char *const links[] = {"bin/" GATE_GH, "bin/" GATE_REMOTE_HELPER, GATE_HOOK};

static void remove_session(const char *path, Fd folder)
{
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
        (void)unlinkat(folder, links[i], 0);
    (void)unlinkat(folder, "socket", 0);
    (void)unlinkat(folder, "bin", AT_REMOVEDIR);
    (void)rmdir(path);
}

static void remove_killed_sessions(const char *store)
{
    g_autoptr(GDir) entries = g_dir_open(store, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        if (!g_str_has_prefix(name, SESSION_PREFIX))
            continue;
        g_autofree char *path = g_build_filename(store, name, NULL);
        g_auto(Fd) folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (folder >= 0 && flock(folder, LOCK_EX | LOCK_NB) == 0)
            remove_session(path, folder);
    }
}

static bool make_session(Gate *gate)
{
    char *path = gate->host->folder =
        g_build_filename(gate->host->store, SESSION_PREFIX "XXXXXX", NULL);
    gate->folder = g_mkdtemp(path) ? open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (gate->folder < 0 || flock(gate->folder, LOCK_EX) < 0 ||
        mkdirat(gate->folder, "bin", 0700) < 0)
        return false;

    g_autofree char *pulsar = paths_program(PROGRAM_PULSAR);
    for (size_t i = 0; i < G_N_ELEMENTS(links); i++)
        if (symlinkat(pulsar, gate->folder, links[i]) < 0)
            return false;
    return true;
}

static Fd listen_in(Fd folder)
{
    /* The folder's own path may be longer than a socket's can be. */
    struct sockaddr_un address = {AF_UNIX};
    g_snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/socket", folder);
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

static bool prepare(Gate *gate, GError **error)
{
    GateHost *host = gate->host;
    if (gate_host_exposes(host, host->store))
        return fail(error, PULSAR_ERROR_DENIED,
                    "the sandbox could write to %s, where the gate keeps what it allows; "
                    "allow a narrower path, or set XDG_STATE_HOME to another folder",
                    host->store);

    g_auto(Fd) lock = gate_store_lock(host->store, error);
    if (lock < 0 || !pins_load(host, error))
        return false;
    remove_killed_sessions(host->store);
    return make_session(gate) || fail_errno(error, errno, "cannot create %s", host->folder);
}

Gate *gate_start(const GateOptions *options, GError **error)
{
    g_autoptr(Gate) gate = g_new(Gate, 1);
    *gate = (Gate){.host = gate_host_new(options), .folder = -1};
    if (!prepare(gate, error))
        return NULL;

    g_auto(Fd) listener = listen_in(gate->folder);
    if (listener < 0 || (gate->server = fork_server(gate->host, listener)) < 0) {
        fail_errno(error, errno, "cannot start the gate");
        return NULL;
    }
    gate->git_config = pins_git_config(gate->host);
    return g_steal_pointer(&gate);
}

const char *gate_folder(const Gate *gate)
{
    return gate->host->folder;
}

const char *gate_git_config(const Gate *gate)
{
    return gate->git_config;
}

static void stop(Gate *gate)
{
    if (gate->server > 0)
        (void)kill(gate->server, SIGTERM);
    if (gate->folder >= 0) {
        remove_session(gate->host->folder, gate->folder);
        fd_close(g_steal_fd(&gate->folder));
    }
    if (gate->server > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(gate->server, NULL, 0));
    gate->server = 0;
}

bool gate_finish(Gate *gate, GError **error)
{
    stop(gate);
    return gate->host->read_only || pushed_set_upstreams(gate->host, error);
}

void gate_free(Gate *gate)
{
    stop(gate);
    gate_host_free(gate->host);
    g_free(gate->git_config);
    g_free(gate);
}
