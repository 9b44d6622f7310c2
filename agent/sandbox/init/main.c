/* The first process of a sandbox. Unlike bubblewrap's own, it gives the command a process group of
 * its own and reports when that stops, which job control needs. Every session waits for it to
 * load, so it does without GLib. */

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agent/sandbox/init/filter.h"
#include "agent/sandbox/init/wire.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

static int listen_on(uint16_t port)
{
    const struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0)
        err(EXIT_FAILURE, "cannot forward port %u", port);
    return listener;
}

static WireOrder await_order(void)
{
    int order = 0;
    if (read(WIRE_SOCKET, &order, sizeof order) <= 0)
        exit(EXIT_FAILURE);
    return order;
}

static void report_ready(uint16_t port)
{
    int word = WIRE_READY;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&word, sizeof word}, .msg_iovlen = 1};
    if (port) {
        int listener = listen_on(port);
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = (struct cmsghdr *)control;
        *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof listener),
                                   .cmsg_level = SOL_SOCKET,
                                   .cmsg_type = SCM_RIGHTS};
        memcpy(CMSG_DATA(header), &listener, sizeof listener);
    }
    if (sendmsg(WIRE_SOCKET, &message, 0) < 0)
        exit(EXIT_FAILURE);
}

static _Noreturn void run_command(uint16_t port, char **argv)
{
    /* Pulsar finds the namespaces through this process's /proc entry. */
    if (prctl(PR_SET_DUMPABLE, 1) < 0 || setpgid(0, 0) < 0)
        err(EXIT_FAILURE, "cannot make a process group");
    report_ready(port);
    if (await_order() == WIRE_FOREGROUND)
        (void)tcsetpgrp(WIRE_TERMINAL, getpid());

    sigset_t none;
    (void)sigemptyset(&none);
    if (dup2(WIRE_STDERR, STDERR_FILENO) < 0 || sigprocmask(SIG_SETMASK, &none, NULL) < 0)
        exit(EXIT_FAILURE);
    closefrom(STDERR_FILENO + 1);
    execvp(argv[0], argv);

    int cause = errno;
    (void)fprintf(stderr, "pulsar: cannot run %s in the sandbox: %s%s\n", argv[0], strerror(cause),
                  cause == ENOENT ? "; 'pulsar agent sandbox allow PATH' shows it a folder" : "");
    exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

static void follow_stop(pid_t command, int signal)
{
    (void)send(WIRE_SOCKET, &signal, sizeof signal, MSG_NOSIGNAL);
    WireOrder order = await_order();
    if (order == WIRE_STAY_STOPPED)
        return;
    (void)tcsetpgrp(WIRE_TERMINAL, order == WIRE_FOREGROUND ? command : getpid());
    (void)kill(-command, SIGCONT);
}

int main(int argc, char **argv)
{
    if (argc < 3 || getpid() != 1)
        errx(EXIT_FAILURE, "only 'pulsar agent sandbox' runs this program");

    if (setsid() < 0 || (isatty(WIRE_TERMINAL) && ioctl(WIRE_TERMINAL, TIOCSCTTY, 0) < 0))
        err(EXIT_FAILURE, "cannot start a session");
    /* Pulsar believes this process, so nothing inside may take it over. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || (errno = -filter_load()))
        err(EXIT_FAILURE, "cannot load the seccomp filter");

    pid_t command = fork();
    if (command < 0)
        err(EXIT_FAILURE, "cannot start a process");
    if (command == 0)
        run_command((uint16_t)strtoul(argv[1], NULL, 10), argv + 2);

    /* When it returns, the kernel ends every other process inside. */
    int status = 0;
    for (pid_t child; (child = waitpid(-1, &status, WUNTRACED)) > 0;) {
        if (child != command)
            continue;
        if (!WIFSTOPPED(status))
            return WIFEXITED(status) ? WEXITSTATUS(status)
                                     : WIRE_SIGNALLED_STATUS + WTERMSIG(status);
        follow_stop(command, WSTOPSIG(status));
    }
    return EXIT_FAILURE;
}
