#include "agent/launch.h"

#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>

#include "agent/sandbox/session.h"
#include "agent/unit.h"
#include "base/run.h"

static void restore_signals(void *mask)
{
    (void)sigprocmask(SIG_SETMASK, mask, NULL);
}

/* Waits so that the shell above cannot tell this process from the agent itself. */
static int wait_for(pid_t pid, const sigset_t *blocked)
{
    for (;;) {
        siginfo_t signal = {0};
        if (sigwaitinfo(blocked, &signal) < 0)
            continue;

        int status = 0;
        if (signal.si_signo != SIGCHLD) {
            /* What was typed at the terminal has reached the agent already. */
            if (signal.si_code != SI_KERNEL || signal.si_signo == SIGHUP)
                (void)kill(pid, signal.si_signo);
        } else if (waitpid(pid, &status, WNOHANG | WUNTRACED) == pid) {
            if (!WIFSTOPPED(status))
                return run_shell_status(status);
            (void)raise(SIGTSTP);
            (void)kill(pid, SIGCONT);
        }
    }
}

static int run(const Launch *launch, GError **error)
{
    static const int passed_on[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t blocked;
    sigset_t usual;
    sigemptyset(&blocked);
    for (size_t i = 0; i < G_N_ELEMENTS(passed_on); i++)
        sigaddset(&blocked, passed_on[i]);
    (void)signal(SIGCHLD, SIG_DFL); /* if ignored, it would never be sent */
    (void)sigprocmask(SIG_BLOCK, &blocked, &usual);

    GPid pid = 0;
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
    int status = -1;
    if (g_spawn_async(launch->folder, launch->argv, NULL, flags, restore_signals, &usual, &pid,
                      error))
        status = wait_for(pid, &blocked);
    else
        g_prefix_error(error, "cannot start %s: ", launch->agent->label);
    restore_signals(&usual);
    return status;
}

int launch_agent(const Launch *launch, Login *login, GError **error)
{
    g_autoptr(Session) session = session_new(launch->folder, launch->say, error);
    if (!session ||
        !policy_override(session->policy, POLICY_ENABLED, launch->no_sandbox ? "off" : NULL, error))
        return -1;

    /* The unit only keeps the agent's own test runs from being announced as crashes, which is no
     * reason to refuse it. */
    (void)unit_enter_scope(launch->agent->label, NULL);

    login_extend_path(login, launch->argv[0]);
    if (policy_confines(session->policy))
        return session_run(session, launch->agent, launch->argv, launch->report, error);
    if (session->policy->value[POLICY_ENABLED])
        launch->say("the mode is full-access, so %s has no sandbox", launch->agent->label);

    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (launch->agent->variables, name, value)
        g_setenv(name, json_string_value(value), true);
    if (launch->folder)
        g_setenv("PWD", launch->folder, true);
    (void)fflush(stdout);
    return run(launch, error);
}
