#include "agent/sandbox/job.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "agent/sandbox/init/wire.h"

typedef struct {
    pid_t group;
    Fd terminal;
    bool wants_terminal;
    bool has_terminal;
    bool told_to_stop;
} Job;

static sigset_t passed_on(void)
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                                  SIGUSR2, SIGTSTP, SIGCONT, SIGWINCH};
    sigset_t set;
    (void)sigemptyset(&set);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        struct sigaction action;
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN) /* nohup */
            (void)sigaddset(&set, numbers[i]);
    }
    return set;
}

void job_block_signals(sigset_t *usual)
{
    sigset_t set = passed_on();
    (void)sigaddset(&set, SIGPIPE);
    (void)sigaddset(&set, SIGTTOU); /* sent for taking the terminal back */
    (void)signal(SIGCHLD, SIG_DFL); /* if ignored, no status could be had */
    (void)sigprocmask(SIG_BLOCK, &set, usual);
}

static void lend_terminal(Job *job)
{
    if (job->wants_terminal && tcgetpgrp(job->terminal) == getpgrp())
        job->has_terminal = tcsetpgrp(job->terminal, job->group) == 0;
}

static void take_terminal(Job *job)
{
    if (job->has_terminal)
        (void)tcsetpgrp(job->terminal, getpgrp());
    job->has_terminal = false;
}

/* False if the kernel would not stop this process, because no shell is left to continue it. */
static bool stop_self(bool with_group)
{
    sigset_t set;
    (void)sigemptyset(&set);
    (void)sigaddset(&set, SIGTSTP);
    (void)kill(with_group ? 0 : getpid(), SIGTSTP);
    (void)sigprocmask(SIG_UNBLOCK, &set, NULL);
    (void)sigprocmask(SIG_BLOCK, &set, NULL);
    return sigpending(&set) == 0 && sigismember(&set, SIGCONT);
}

static void follow_stop(Job *job, int signal)
{
    bool for_terminal = signal == SIGTTIN || signal == SIGTTOU;
    if (for_terminal) {
        job->wants_terminal = true;
        take_terminal(job);
        lend_terminal(job);
    }
    if (!for_terminal || !job->has_terminal) {
        if (job->terminal < 0 && !job->told_to_stop)
            return;
        take_terminal(job);
        bool with_group = !job->told_to_stop;
        job->told_to_stop = false;
        if (stop_self(with_group))
            return; /* the SIGCONT is passed on like any signal */
        if (for_terminal)
            (void)kill(-job->group, SIGHUP);
        lend_terminal(job);
    }
    (void)kill(-job->group, SIGCONT);
}

static void pass_on(Job *job, int signal)
{
    if (signal == SIGCONT)
        lend_terminal(job);
    job->told_to_stop |= signal == SIGTSTP;
    (void)kill(-job->group, signal);
}

int job_run(Bubblewrap *bubblewrap)
{
    sigset_t set = passed_on();
    g_auto(Fd) signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    g_auto(Fd) terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK);
    /* In a pipeline a pager may want the terminal, so there the command must ask by using it. */
    Job job = {bubblewrap->command, terminal, isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)};
    lend_terminal(&job);
    bubblewrap_release(bubblewrap);

    struct pollfd sources[] = {{bubblewrap->wire, POLLIN}, {signals, POLLIN}};
    while (TEMP_FAILURE_RETRY(poll(sources, G_N_ELEMENTS(sources), -1)) > 0) {
        struct signalfd_siginfo signal;
        int stopped_by = 0;
        if (sources[1].revents && read(signals, &signal, sizeof signal) > 0)
            pass_on(&job, (int)signal.ssi_signo);
        else if (sources[0].revents && read(bubblewrap->wire, &stopped_by, sizeof stopped_by) <= 0)
            break;
        if (stopped_by)
            follow_stop(&job, stopped_by);
    }

    int status = bubblewrap_finish(bubblewrap);
    /* A script that runs Pulsar has missed the Ctrl-C. This process gets it after cleaning up. */
    bool interrupted = job.has_terminal && status == WIRE_SIGNALLED_STATUS + SIGINT;
    pid_t holder = tcgetpgrp(terminal);
    job.has_terminal = holder > 0 && kill(-holder, 0) < 0 && errno == ESRCH;
    take_terminal(&job);
    if (interrupted)
        (void)kill(0, SIGINT);
    return status;
}
