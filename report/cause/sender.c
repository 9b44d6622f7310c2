/* Signals that are no fault: somebody sent them. */

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "report/cause/verdict.h"

#define CODE_SECCOMP 1 /* SYS_SECCOMP, which glibc 2.36 lacks */

static const json_t *fatal_signal(const Clues *clues)
{
    return json_object_get(clues->evidence, "signal");
}

/* The signal that began it: a handler may have caught one that was sent, and raised it again. */
static const json_t *first_signal(const Clues *clues)
{
    const json_t *caught = json_object_get(clues->evidence, "fault");
    return json_object_get(caught, "sender_pid") ? caught : fatal_signal(clues);
}

static bool was_sent(const json_t *signal)
{
    int64_t code = json_get_int(signal, "code");
    return json_object_get(signal, "code") &&
           (code == SI_USER || code == SI_TKILL || code == SI_QUEUE);
}

/* The sender's PID is as the process saw it, which in a container is not the journal's. */
static bool is_own_pid(const Clues *clues, int64_t pid)
{
    pid_t inner = (pid_t)crash_status_number(clues->crash, "NStgid");
    return pid == (inner ? inner : clues->crash->pid);
}

bool clues_self_sent(const Clues *clues)
{
    const json_t *signal = fatal_signal(clues);
    return was_sent(signal) && is_own_pid(clues, json_get_int(signal, "sender_pid"));
}

static bool sent_by_another(const Clues *clues)
{
    const json_t *signal = first_signal(clues);
    return was_sent(signal) && !is_own_pid(clues, json_get_int(signal, "sender_pid"));
}

pid_t cause_sender(const Clues *clues)
{
    return sent_by_another(clues) ? (pid_t)json_get_int(first_signal(clues), "sender_pid") : 0;
}

static bool sent_by_parent(const Clues *clues)
{
    pid_t sender = cause_sender(clues);
    return sender && sender == crash_status_number(clues->crash, "PPid");
}

static bool sent_by_manager(const Clues *clues)
{
    pid_t sender = cause_sender(clues);
    const char *manager = crash_getenv(clues->crash, "MANAGERPID");
    if (!sender || g_strcmp0(clues->sender, "systemd") == 0)
        return sender != 0;
    if (manager)
        return sender == strtol(manager, NULL, 10);
    return crash_getenv(clues->crash, "INVOCATION_ID") && sender == 1;
}

static bool manager_said(const Clues *clues, const char *words)
{
    json_each (line, clues->lines) {
        const char *message = json_get_text(line, "message");
        if (g_strcmp0(json_get_text(line, "source"), "systemd") == 0 && message &&
            strstr(message, words))
            return true;
    }
    return false;
}

static bool quit_from_terminal(const Clues *clues)
{
    return clues->crash->signal == SIGQUIT &&
           json_get_int(fatal_signal(clues), "code") == SI_KERNEL;
}

static json_t *verdict_watchdog(const Clues *clues)
{
    bool logged = manager_said(clues, "Watchdog timeout");
    const char *period = crash_getenv(clues->crash, "WATCHDOG_USEC");
    bool faulted = fatal_signal(clues) && !sent_by_another(clues);
    if (faulted ||
        !(logged || (period && sent_by_manager(clues) && !manager_said(clues, "timed out"))))
        return NULL;

    json_t *verdict = verdict_new("watchdog", "it hung, and systemd's watchdog killed it");
    if (period)
        verdict_add(verdict, "it had to report in every %g s",
                    g_ascii_strtod(period, NULL) / G_USEC_PER_SEC);
    verdict_add(verdict, logged ? "systemd logged a watchdog timeout for its unit"
                                : "its service manager sent the signal");
    return verdict_advise(verdict, "the stacks show where it was stuck, not a fault");
}

bool clues_killed_on_purpose(const Clues *clues)
{
    g_autoptr(json_t) watchdog = verdict_watchdog(clues);
    return !watchdog &&
           (quit_from_terminal(clues) || (sent_by_another(clues) && !sent_by_manager(clues)));
}

static json_t *verdict_seccomp(const json_t *signal)
{
    const char *name = json_get_text(signal, "syscall_name");
    long long number = json_get_int(signal, "syscall");
    json_t *verdict =
        name ? verdict_new("seccomp", "its seccomp filter forbids the system call %s", name)
             : verdict_new("seccomp", "its seccomp filter forbids system call %lld", number);
    verdict_add(verdict, "the kernel sent SIGSYS for system call number %lld", number);
    return verdict_advise(verdict, "look at its sandbox or its unit's SystemCallFilter=; a library "
                                   "upgrade often brings a new system call");
}

/* The kernel marks SIGXFSZ as if the process had sent it, so the sender says nothing here. */
static json_t *verdict_limit(const Clues *clues, const char *what, const char *option)
{
    json_t *verdict = verdict_new("sent-signal", "it passed its limit on %s", what);
    g_autofree char *signal = format_signal(clues->crash->signal);
    verdict_add(verdict, "the kernel sends %s at the limit that ulimit %s sets", signal, option);
    return verdict;
}

static json_t *verdict_killed(const Clues *clues)
{
    const json_t *sent = first_signal(clues);
    g_autofree char *signal = format_signal((int)json_get_int(sent, "number"));
    pid_t sender = cause_sender(clues);
    const char *name = sent_by_manager(clues) ? "systemd" : clues->sender;

    json_t *verdict = NULL;
    if (!sender)
        verdict = verdict_new("sent-signal", "%s sent from outside its container", signal);
    else if (name)
        verdict = verdict_new("sent-signal", "%s sent by %s (pid %d)", signal, name, sender);
    else
        verdict = verdict_new("sent-signal", "%s sent by pid %d", signal, sender);
    verdict_add(verdict, "the sender%s had uid %lld", sent_by_parent(clues) ? ", its parent," : "",
                (long long)json_get_int(sent, "sender_uid"));
    if (manager_said(clues, "timed out"))
        verdict_add(verdict, "systemd logged that its unit timed out");
    return verdict_advise(verdict, "this is no fault: the stack only shows what it was doing");
}

json_t *verdict_from_sender(const Clues *clues)
{
    json_t *watchdog = verdict_watchdog(clues);
    if (watchdog)
        return watchdog;
    if (sent_by_another(clues))
        return verdict_killed(clues);

    if (quit_from_terminal(clues)) {
        json_t *verdict = verdict_new("sent-signal", "SIGQUIT sent from its terminal (Ctrl-\\)");
        verdict_add(verdict, "the kernel sent it, as it does for the quit key");
        return verdict;
    }
    if (clues->crash->signal == SIGXCPU)
        return verdict_limit(clues, "processor time", "-t");
    if (clues->crash->signal == SIGXFSZ)
        return verdict_limit(clues, "file size", "-f");
    if (clues->crash->signal == SIGSYS && json_get_int(fatal_signal(clues), "code") == CODE_SECCOMP)
        return verdict_seccomp(fatal_signal(clues));
    return NULL;
}
