#include "agent/gate/serve.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/gate/channel.h"
#include "agent/gate/mirror.h"
#include "agent/gate/pins.h"
#include "agent/gate/request.h"
#include "base/error.h"

#define MOST_CONNECTIONS 16

/* Each process has its one socket here: the listener, or its client. */
#define SOCKET_FD 3

/* Whatever the process waits for, it also watches its socket, and so winds up in good order. */
static void hang_up(G_GNUC_UNUSED int number)
{
    (void)shutdown(SOCKET_FD, SHUT_RDWR);
}

static void mask_termination(int how)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    (void)sigprocmask(how, &signals, NULL);
}

static bool serve_fetch(const GateHost *host, Fd client, const json_t *request, GError **error)
{
    const json_t *remote = pins_find(host, json_get_text(request, "remote"),
                                     json_get_text(request, "url"), false, error);
    g_autoptr(Mirror) mirror = remote ? mirror_open(host, remote, client, error) : NULL;
    if (!mirror || !mirror_fetch(mirror, error) || !channel_send(client, json_object(), error))
        return false;

    const char *argv[] = {"git", "upload-pack", "--strict", mirror->path, NULL};
    g_autoptr(Task) task = task_start(
        &(TaskOptions){
            .argv = argv, .environment = mirror->environment, .input = client, .output = client},
        NULL);
    if (task)
        (void)task_wait(task, client);
    return true;
}

static bool answer(const GateHost *host, Fd client, GError **error)
{
    g_autoptr(json_t) request = channel_receive(client, REQUEST_LIMIT, error);
    if (!request || !request_check(request, error))
        return false;

    const char *kind = json_get_text(request, "do");
    if (g_str_equal(kind, "fetch"))
        return serve_fetch(host, client, request, error);
    if (g_str_equal(kind, "list"))
        return serve_push(host, client, request, error);
    if (g_str_equal(kind, "pull-request"))
        return serve_pull_request(host, client, request, error);
    if (g_str_equal(kind, "escape"))
        return serve_escape(host, client, request, error);
    return fail(error, PULSAR_ERROR_INVALID, "a push must follow a list");
}

G_GNUC_NORETURN static void serve_connection(const GateHost *host, Fd client)
{
    (void)prctl(PR_SET_PDEATHSIG, SIGTERM);
    (void)dup3(client, SOCKET_FD, O_CLOEXEC);
    fd_close(client);
    mask_termination(SIG_UNBLOCK);

    g_autoptr(GError) error = NULL;
    if (!answer(host, SOCKET_FD, &error)) {
        g_autofree char *reason = pins_scrub(host, error->message);
        (void)channel_send(SOCKET_FD, json_pack("{ss}", "error", reason), NULL);
    }
    _exit(0);
}

static void do_nothing(G_GNUC_UNUSED int number)
{
}

/* Leaves the terminal, and all else that the session's process has open. */
static void set_up(Fd listener)
{
    (void)setsid();
    (void)!chdir("/");
    (void)dup2(listener, SOCKET_FD);
    closefrom(SOCKET_FD + 1);
    Fd nothing = open("/dev/null", O_RDWR);
    (void)dup2(nothing, STDIN_FILENO);
    (void)dup2(nothing, STDOUT_FILENO);
    fd_close(nothing);

    (void)signal(SIGTERM, hang_up);
    (void)signal(SIGPIPE, do_nothing); /* unlike SIG_IGN, children do not inherit it */
    (void)signal(SIGCHLD, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    (void)sigprocmask(SIG_SETMASK, &none, NULL);
}

void serve(const GateHost *host, Fd listener)
{
    set_up(listener);
    int serving = 0;
    for (Fd client; (client = accept4(SOCKET_FD, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        while (waitpid(-1, NULL, WNOHANG) > 0)
            serving--;

        mask_termination(SIG_BLOCK);
        pid_t child = serving < MOST_CONNECTIONS ? fork() : -1;
        if (child == 0)
            serve_connection(host, client);
        mask_termination(SIG_UNBLOCK);
        if (child > 0)
            serving++;
        else
            (void)channel_send(
                client, json_pack("{ss}", "error", "the gate has too many requests at once"), NULL);
        fd_close(client);
    }

    (void)kill(-getpid(), SIGTERM);
    while (wait(NULL) > 0) {
    }
    _exit(0);
}
