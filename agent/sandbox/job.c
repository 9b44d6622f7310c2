#include "agent/sandbox/job.h"

#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

/* A shell brings a running job to the foreground without telling it. */
#define GLANCE_MS 200

typedef struct {
    const Bubblewrap *bubblewrap;
    Pty *pty;
    bool wants_terminal;
    bool told_to_stop;
    bool awaits_order;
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
    (void)sigaddset(&set, SIGTTOU); /* pulsar-init, which moves the foreground, inherits it */
    (void)signal(SIGCHLD, SIG_DFL); /* if ignored, no status could be had */
    (void)sigprocmask(SIG_BLOCK, &set, usual);
}

static bool attach(Job *job)
{
    return job->wants_terminal && pty_attach(job->pty);
}

static void resume(Job *job)
{
    job->awaits_order = false;
    bubblewrap_order(job->bubblewrap, attach(job) ? WIRE_FOREGROUND : WIRE_BACKGROUND);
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
    job->wants_terminal |= for_terminal;
    if (job->pty->outer < 0 && !job->told_to_stop) {
        bubblewrap_order(job->bubblewrap, WIRE_STAY_STOPPED);
        return;
    }
    if (!for_terminal || !attach(job)) {
        pty_detach(job->pty);
        bool with_group = !job->told_to_stop;
        job->told_to_stop = false;
        job->awaits_order = stop_self(with_group);
        if (job->awaits_order)
            return; /* until the SIGCONT is read, after any signal that came with it */
        if (for_terminal)
            (void)kill(-job->bubblewrap->command, SIGHUP);
    }
    resume(job);
}

static void pass_on(Job *job, int signal)
{
    job->told_to_stop |= signal == SIGTSTP;
    if (signal == SIGWINCH)
        pty_copy_size(job->pty);
    if (signal == SIGWINCH && job->pty->attached)
        return; /* its own terminal tells it */
    if (signal == SIGCONT && job->awaits_order) {
        resume(job);
        return;
    }
    if (signal == SIGCONT)
        attach(job);
    (void)kill(-job->bubblewrap->command, signal);
}

/* False when the sandbox has ended. */
static bool serve(Job *job, Fd signals)
{
    Pty *pty = job->pty;
    Fd wire = job->bubblewrap->wire;
    bool may_read = !pty->attached && pty_stand_in(pty, STDIN_FILENO) != STDIN_FILENO;
    struct pollfd sources[2 + PTY_POLLS] = {{wire, POLLIN}, {signals, POLLIN}};
    pty_prepare(pty, sources + 2);
    int ready = TEMP_FAILURE_RETRY(poll(sources, G_N_ELEMENTS(sources), may_read ? GLANCE_MS : -1));
    pty_relay(pty, sources + 2);
    if (may_read) {
        /* A program that polls never tries to read an empty terminal. */
        job->wants_terminal |= ready == 0 && pty_has_unread_line(pty);
        attach(job);
    }

    struct signalfd_siginfo signal;
    int stopped_by = 0;
    if (sources[1].revents && read(signals, &signal, sizeof signal) > 0)
        pass_on(job, (int)signal.ssi_signo);
    else if (sources[0].revents && read(wire, &stopped_by, sizeof stopped_by) <= 0)
        return false;
    if (stopped_by)
        follow_stop(job, stopped_by);
    return ready >= 0;
}

int job_run(Bubblewrap *bubblewrap)
{
    sigset_t set = passed_on();
    g_auto(Fd) signals = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
    /* In a pipeline a pager may want the terminal, so there the command must ask by using it. */
    Job job = {bubblewrap, bubblewrap->pty, isatty(STDIN_FILENO) && isatty(STDOUT_FILENO)};
    resume(&job);
    while (serve(&job, signals))
        continue;

    bool had_keys = job.pty->attached;
    int status = bubblewrap_finish(bubblewrap);
    /* A script that runs Pulsar has missed the Ctrl-C. This process gets it after cleaning up. */
    if (had_keys && status == WIRE_SIGNALLED_STATUS + SIGINT)
        (void)kill(0, SIGINT);
    return status;
}
