#include "report/catch/catch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/run.h"
#include "report/catch/relay.h"
#include "report/catch/trace.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* A test suite may crash hundreds of processes. The command's own crash is always reported. */
#define MOST_REPORTS 5

typedef struct {
    const ReportRequest *request;
    const Settings *settings;
    const CatchHandlers *handlers;
    pid_t child;
    Relay *relay;
    unsigned crashes;
    bool child_seen;
    bool warned_of_privileges;
    struct {
        pid_t parent;
        int signal;
    } latest;
} Catch;

static volatile pid_t forward_to;

static void report(Catch *catch, Listener *listener, Findings findings)
{
    size_t most = report_lines_to_read(catch->request, findings.evidence);
    int64_t time = findings.crash->time;
    g_autoptr(json_t) lines = catch->relay ? relay_take_lines(catch->relay, time, most)
                                           : listener_take_lines(listener, time, most);
    findings.lines = lines;
    findings.output = lines ? OUTPUT_WHOLE : OUTPUT_ON_TERMINAL;
    g_autoptr(GError) error = NULL;
    g_autoptr(SafeDoc) doc =
        report_from_findings(&findings, catch->request, catch->settings, &error);
    if (doc)
        catch->handlers->report(doc, catch->handlers->data);
    else
        catch->handlers->warn("%s", error->message);
}

/* Wrappers such as cargo and make end themselves with the signal that ended their child. */
static bool passes_signal_on(const Catch *catch, const Crash *crash, const siginfo_t *signal)
{
    return crash->pid == catch->latest.parent && crash->signal == catch->latest.signal &&
           signal->si_code <= 0 && signal->si_pid == crash->pid &&
           (crash->signal != SIGABRT || signal->si_code == SI_USER);
}

static void on_crash(const Crash *crash, const StoppedProcess *process, Listener *listener,
                     void *data)
{
    Catch *catch = data;
    bool passed_on = passes_signal_on(catch, crash, &process->signal);
    bool own = crash->pid == catch->child;
    catch->latest.parent = (pid_t)crash_status_number(crash, "PPid");
    catch->latest.signal = crash->signal;
    catch->child_seen |= own;
    if (passed_on || (!own && ++catch->crashes > MOST_REPORTS))
        return;

    const UnwindRequest wanted = {
        .crash = crash,
        .process = process,
        .deep = catch->request->deep,
        .debuginfod = catch->request->debuginfod,
    };
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) evidence = unwind(&wanted, &failure);
    report(catch, listener, (Findings){.crash = crash, .evidence = evidence, .failure = failure});
}

static void on_denied_privileges(const char *path, void *data)
{
    Catch *catch = data;
    if (!catch->warned_of_privileges)
        catch->handlers->warn(
            "%s gains no privileges while it is watched; run 'pulsar catch' inside it", path);
    catch->warned_of_privileges = true;
}

/* Its signal and its last words are still worth a report. */
static void report_unseen(Catch *catch, char **argv, int signal, const GError *why)
{
    g_autoptr(Crash) crash = crash_new();
    crash->pid = catch->child;
    crash->uid = getuid();
    crash->signal = signal;
    crash->time = g_get_real_time();
    crash->executable = g_find_program_in_path(argv[0]);
    crash->arguments = g_strdupv(argv);
    crash->environment = g_get_environ();
    g_autoptr(GError) let_go = NULL;
    fail(&let_go, PULSAR_ERROR_FAILED, "it had asked to be traced by another process");
    report(catch, NULL, (Findings){.crash = crash, .failure = why ? why : let_go});
}

/* The terminal signals the whole job, so only what kill() sent needs passing on. */
static void forward(int signal, siginfo_t *info, G_GNUC_UNUSED void *context)
{
    int saved = errno;
    if (info->si_code <= 0 && info->si_pid != forward_to)
        (void)kill(forward_to, signal);
    errno = saved;
}

static void stand_in_for(pid_t child)
{
    static const int forwarded[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGTSTP};
    static const int ignored[] = {SIGPIPE, SIGTTIN, SIGTTOU};
    const struct sigaction action = {.sa_sigaction = forward, .sa_flags = SA_SIGINFO | SA_RESTART};
    forward_to = child;
    for (size_t i = 0; i < G_N_ELEMENTS(forwarded); i++)
        (void)sigaction(forwarded[i], &action, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++)
        (void)signal(ignored[i], SIG_IGN);
    (void)signal(SIGCHLD, SIG_DFL);
}

static bool outputs_are_one_file(void)
{
    struct stat output;
    struct stat errors;
    return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
           output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

/* Not g_spawn: that runs the program before the parent could begin to trace it. The child waits
 * for a byte on @channel, and answers with errno if it cannot start. */
G_GNUC_NORETURN static void become_command(char **argv, int channel, const Relay *relay)
{
    /* Relaying only one of the two would put their lines out of order. */
    if (relay && outputs_are_one_file())
        (void)dup2(relay_input(relay), STDOUT_FILENO);
    if (relay)
        (void)dup2(relay_input(relay), STDERR_FILENO);

    char go = 0;
    if (read(channel, &go, 1) == 1)
        execvp(argv[0], argv);
    int number = errno;
    (void)send(channel, &number, sizeof number, MSG_NOSIGNAL);
    _exit(number == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

static int supervise(Catch *catch, char **argv, int channel)
{
    stand_in_for(catch->child);
    if (catch->relay)
        relay_start(catch->relay);
    g_autoptr(GError) untraced = NULL;
    (void)trace_seize(catch->child, &untraced);
    (void)send(channel, "", 1, MSG_NOSIGNAL);

    const TraceHandlers handlers = {on_crash, on_denied_privileges, catch};
    int status = trace_until_exit(catch->child, !catch->relay, &handlers);

    int number = 0;
    if (recv(channel, &number, sizeof number, MSG_DONTWAIT) == sizeof number)
        catch->handlers->warn("cannot run %s: %s", argv[0], g_strerror(number));
    if (WIFSIGNALED(status) && signal_dumps_core(WTERMSIG(status)) && !catch->child_seen)
        report_unseen(catch, argv, WTERMSIG(status), untraced);
    if (catch->crashes > MOST_REPORTS)
        catch->handlers->warn("%u more processes crashed", catch->crashes - MOST_REPORTS);
    return run_shell_status(status);
}

int catch_run(char **argv, const ReportRequest *request, const Settings *settings,
              const CatchHandlers *handlers)
{
    /* A program behaves differently when its terminal turns into a pipe. */
    bool relayed = handlers->keep_output || !isatty(STDERR_FILENO);
    g_autoptr(Relay) relay = relayed ? relay_new(handlers->keep_output, NULL) : NULL;
    Catch catch = {request, settings, handlers, .child = -1, .relay = relay};

    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0)
        catch.child = fork();
    if (catch.child == 0) {
        fd_close(ends[0]);
        become_command(argv, ends[1], relay);
    }
    g_auto(Fd) ours = ends[0];
    g_auto(Fd) theirs G_GNUC_UNUSED = ends[1];
    if (catch.child < 0) {
        handlers->warn("cannot start %s: %s", argv[0], g_strerror(errno));
        return EXIT_CANNOT_RUN;
    }
    return supervise(&catch, argv, ours);
}
