#include "report/catch/trace.h"

#include <elf.h>
#include <errno.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "base/error.h"
#include "report/catch/process.h"

#define OPTIONS                                                                                    \
    (PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC |         \
     PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD)
#define SYSCALL_STOP (SIGTRAP | 0x80)
#define CODE_SECCOMP 1
#define THREADS_PATIENCE (G_USEC_PER_SEC / 2)

typedef struct {
    siginfo_t last;  /* the latest signal that could have ended it */
    siginfo_t fault; /* the latest that the processor raised */
    uint64_t order;  /* of `last` among all threads' signals */
    bool examined;   /* its process's death has been looked at */
    bool checks_leaks;
    Listener *listener; /* shared with the threads and forks of its program, or NULL */
    SystemCall call;    /* that it is in, if it stops at them */
} Thread;

typedef struct {
    const TraceHandlers *handlers;
    pid_t child;
    bool listens;
    GHashTable *threads; /* by ID */
    uint64_t signals;
} Trace;

/* ptrace() takes its numbers as pointers. */
static long request(enum __ptrace_request what, pid_t tid, uintptr_t address, uintptr_t data)
{
    return syscall(SYS_ptrace, (long)what, (long)tid, address, data);
}

bool signal_dumps_core(int signal)
{
    return signal == SIGSEGV || signal == SIGABRT || signal == SIGBUS || signal == SIGFPE ||
           signal == SIGILL || signal == SIGTRAP || signal == SIGSYS || signal == SIGQUIT ||
           signal == SIGXCPU || signal == SIGXFSZ;
}

bool trace_seize(pid_t child, GError **error)
{
    return request(PTRACE_SEIZE, child, 0, OPTIONS) == 0 ||
           fail_errno(error, errno, "ptrace is not allowed here");
}

static void thread_free(void *data)
{
    Thread *thread = data;
    g_clear_pointer(&thread->listener, listener_unref);
    g_free(thread);
}

static Thread *find_thread(const Trace *trace, pid_t tid)
{
    return g_hash_table_lookup(trace->threads, GINT_TO_POINTER(tid));
}

static Thread *add_thread(Trace *trace, pid_t tid, const Thread *origin)
{
    Thread *thread = g_new0(Thread, 1);
    thread->checks_leaks = origin && origin->checks_leaks;
    thread->listener = origin && origin->listener ? listener_ref(origin->listener) : NULL;
    g_hash_table_insert(trace->threads, GINT_TO_POINTER(tid), thread);
    return thread;
}

/* A new thread may stop before the one that started it tells of its birth. */
static Thread *thread_of(Trace *trace, pid_t tid)
{
    return find_thread(trace, tid)
               ?: add_thread(trace, tid, find_thread(trace, process_origin(tid)));
}

/* The other threads have been told to die, and each stops at its exit a moment later. */
static bool read_registers(StoppedThread *thread, int64_t deadline)
{
    struct iovec area = {&thread->registers, sizeof thread->registers};
    while (request(PTRACE_GETREGSET, thread->tid, NT_PRSTATUS, (uintptr_t)&area) < 0) {
        if (process_thread_ended(thread->tid) || g_get_monotonic_time() > deadline)
            return false;
        g_usleep(100);
    }
    return true;
}

static GArray *stop_threads(Trace *trace, pid_t tid)
{
    g_autoptr(GArray) ids = process_threads(tid);
    GArray *stopped = g_array_new(false, false, sizeof(StoppedThread));
    int64_t deadline = g_get_monotonic_time() + THREADS_PATIENCE + (int64_t)ids->len * 1000;
    for (size_t i = 0; i < ids->len; i++) {
        StoppedThread thread = {.tid = g_array_index(ids, pid_t, i)};
        if (read_registers(&thread, deadline))
            g_array_append_val(stopped, thread);
        thread_of(trace, thread.tid)->examined = true;
    }
    return stopped;
}

/* The kernel marks the thread whose core it tried to write. It does not try for a process that
 * forbids dumps; then the last thread to get the signal is the one. */
static void put_crashing_first(Trace *trace, GArray *stopped, int signal)
{
    StoppedThread *threads = &g_array_index(stopped, StoppedThread, 0);
    size_t crashing = 0;
    uint64_t best = 0;
    for (size_t i = 0; i < stopped->len && best != UINT64_MAX; i++) {
        const Thread *thread = thread_of(trace, threads[i].tid);
        uint64_t rank = thread->last.si_signo == signal ? thread->order : 0;
        if ((rank || signal == SIGSYS) && process_thread_dumps(threads[i].tid))
            rank = UINT64_MAX;
        if (rank > best) {
            best = rank;
            crashing = i;
        }
    }
    StoppedThread first = threads[0];
    threads[0] = threads[crashing];
    threads[crashing] = first;
}

/* A seccomp filter kills without showing the tracer a signal. */
static siginfo_t fatal_signal(const Thread *thread, pid_t tid, int signal)
{
    if (thread->last.si_signo == signal)
        return thread->last;
    siginfo_t info = {.si_signo = signal, .si_code = SI_KERNEL};
    g_autofree char *call = signal == SIGSYS ? process_read(tid, "syscall", NULL) : NULL;
    if (call) {
        info.si_code = CODE_SECCOMP;
        info.si_syscall = (int)g_ascii_strtoll(call, NULL, 10);
    }
    return info;
}

static void examine_exit(Trace *trace, pid_t tid)
{
    unsigned long status = 0;
    if (request(PTRACE_GETEVENTMSG, tid, 0, (uintptr_t)&status) < 0 || !WIFSIGNALED(status) ||
        !signal_dumps_core(WTERMSIG(status)) || thread_of(trace, tid)->examined)
        return;

    int signal = WTERMSIG(status);
    g_autoptr(GArray) stopped = stop_threads(trace, tid);
    if (stopped->len == 0)
        return;
    put_crashing_first(trace, stopped, signal);

    pid_t crashing = g_array_index(stopped, StoppedThread, 0).tid;
    const Thread *thread = thread_of(trace, crashing);
    g_autoptr(Crash) crash = process_describe(crashing, signal);
    const StoppedProcess process = {
        .signal = fatal_signal(thread, crashing, signal),
        .handled_fault = thread->fault.si_signo ? &thread->fault : NULL,
        .threads = &g_array_index(stopped, StoppedThread, 0),
        .thread_count = stopped->len,
    };
    trace->handlers->crashed(crash, &process, thread->listener, trace->handlers->data);
}

static void note_signal(Trace *trace, pid_t tid, int signal)
{
    siginfo_t info;
    if (!signal_dumps_core(signal) || request(PTRACE_GETSIGINFO, tid, 0, (uintptr_t)&info) < 0)
        return;
    Thread *thread = thread_of(trace, tid);
    if (thread->last.si_signo && thread->last.si_code > 0)
        thread->fault = thread->last;
    thread->last = info;
    thread->order = ++trace->signals;
}

static void note_program(Trace *trace, pid_t tid)
{
    Thread *thread = thread_of(trace, tid);
    g_clear_pointer(&thread->listener, listener_unref);
    *thread = (Thread){.checks_leaks = process_checks_leaks(tid)};
    /* Listening to every process would slow a build down, and C's last words are in its memory. */
    if (trace->listens && (tid == trace->child || thread->checks_leaks || process_may_panic(tid)))
        thread->listener = listener_new(thread->checks_leaks);
    g_autofree char *path = process_denied_privileges(tid);
    if (path)
        trace->handlers->denied_privileges(path, trace->handlers->data);
}

static void note_birth(Trace *trace, pid_t tid)
{
    unsigned long born = 0;
    if (request(PTRACE_GETEVENTMSG, tid, 0, (uintptr_t)&born) == 0 &&
        !find_thread(trace, (pid_t)born))
        add_thread(trace, (pid_t)born, thread_of(trace, tid));
}

/* A leak checker traces its own process at exit, and fails the run if it has a tracer already.
 * It names itself as tracer first, which is the moment to let go. */
static bool wants_another_tracer(const Thread *thread)
{
    return thread->checks_leaks && thread->call.op == PTRACE_SYSCALL_INFO_ENTRY &&
           thread->call.entry.nr == SYS_prctl &&
           (uint32_t)thread->call.entry.args[0] == PR_SET_PTRACER;
}

static void note_call(Thread *thread, pid_t tid)
{
    SystemCall call = {0};
    (void)request(PTRACE_GET_SYSCALL_INFO, tid, sizeof call, (uintptr_t)&call);
    if (listener_listens(thread->listener) && thread->call.op == PTRACE_SYSCALL_INFO_ENTRY &&
        call.op == PTRACE_SYSCALL_INFO_EXIT)
        listener_note(thread->listener, tid, &thread->call, &call);
    thread->call = call;
}

static int signal_to_deliver(int status)
{
    return status >> 16 == 0 && WSTOPSIG(status) != SYSCALL_STOP ? WSTOPSIG(status) : 0;
}

static void let_go(Trace *trace, pid_t tid)
{
    g_autoptr(GArray) ids = process_threads(tid);
    for (size_t i = 0; i < ids->len; i++) {
        pid_t other = g_array_index(ids, pid_t, i);
        int status = 0;
        if (other != tid && !process_thread_ended(other) &&
            request(PTRACE_INTERRUPT, other, 0, 0) == 0 && waitpid(other, &status, __WALL) == other)
            (void)request(PTRACE_DETACH, other, 0, (uintptr_t)signal_to_deliver(status));
        g_hash_table_remove(trace->threads, GINT_TO_POINTER(other));
    }
    (void)request(PTRACE_DETACH, tid, 0, 0);
}

static void handle_stop(Trace *trace, pid_t tid, int status)
{
    int event = status >> 16;
    int signal = WSTOPSIG(status);
    if (event == PTRACE_EVENT_STOP && signal != SIGTRAP) {
        (void)request(PTRACE_LISTEN, tid, 0, 0);
        /* The shell waits on us, so we stop with the command for job control to work. */
        if (tid == trace->child && signal != SIGSTOP)
            (void)raise(SIGSTOP);
        return;
    }
    Thread *thread = thread_of(trace, tid);
    if (signal == SYSCALL_STOP)
        note_call(thread, tid);
    if (wants_another_tracer(thread)) {
        let_go(trace, tid);
        return;
    }

    if (event == PTRACE_EVENT_EXIT)
        examine_exit(trace, tid);
    else if (event == PTRACE_EVENT_EXEC)
        note_program(trace, tid);
    else if (event == 0)
        note_signal(trace, tid, signal);
    else if (event != PTRACE_EVENT_STOP)
        note_birth(trace, tid);
    bool stops_at_calls = thread->checks_leaks || listener_listens(thread->listener);
    (void)request(stops_at_calls ? PTRACE_SYSCALL : PTRACE_CONT, tid, 0,
                  (uintptr_t)signal_to_deliver(status));
}

int trace_until_exit(pid_t child, bool listens, const TraceHandlers *handlers)
{
    g_autoptr(GHashTable) threads = g_hash_table_new_full(NULL, NULL, NULL, thread_free);
    Trace trace = {handlers, child, listens, threads};
    for (;;) {
        int status = 0;
        pid_t tid = waitpid(-1, &status, __WALL);
        if (tid < 0 && errno != EINTR)
            return W_EXITCODE(1, 0);
        if (tid > 0 && WIFSTOPPED(status))
            handle_stop(&trace, tid, status);
        else if (tid == child)
            return status;
        else
            g_hash_table_remove(threads, GINT_TO_POINTER(tid));
    }
}
