#include "report/unwind/confine.h"

#include <errno.h>
#include <fcntl.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

/* The core needs under 64 MiB; the rest is for a browser's debug information. */
#define DATA_LIMIT ((rlim_t)4 << 30)
#define ANSWER_LIMIT ((rlim_t)64 << 20)

#if defined(__SANITIZE_ADDRESS__) || g_macro__has_feature(address_sanitizer)
#define SANITIZED true
#else
#define SANITIZED false
#endif

static const int harmless[] = {
    SCMP_SYS(read),       SCMP_SYS(pread64),    SCMP_SYS(write),      SCMP_SYS(close),
    SCMP_SYS(lseek),      SCMP_SYS(fstat),      SCMP_SYS(newfstatat), SCMP_SYS(statx),
    SCMP_SYS(getdents64), SCMP_SYS(readlink),   SCMP_SYS(readlinkat), SCMP_SYS(getcwd),
    SCMP_SYS(mmap),       SCMP_SYS(munmap),     SCMP_SYS(mremap),     SCMP_SYS(mprotect),
    SCMP_SYS(madvise),    SCMP_SYS(brk),        SCMP_SYS(futex),      SCMP_SYS(clock_gettime),
    SCMP_SYS(getrandom),  SCMP_SYS(getpid),     SCMP_SYS(gettid),     SCMP_SYS(rt_sigprocmask),
    SCMP_SYS(sysinfo),    SCMP_SYS(exit_group),
};

/* The leak checker stops the process from a second task. */
static const int for_sanitizer[] = {
    SCMP_SYS(clone),       SCMP_SYS(ptrace),       SCMP_SYS(wait4),       SCMP_SYS(prctl),
    SCMP_SYS(getppid),     SCMP_SYS(rt_sigaction), SCMP_SYS(sigaltstack), SCMP_SYS(exit),
    SCMP_SYS(sched_yield), SCMP_SYS(getdents),     SCMP_SYS(open),        SCMP_SYS(pipe2),
};

static int allow(scmp_filter_ctx filter, const int *calls, size_t count)
{
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0);
    return result;
}

static int add_rules(scmp_filter_ctx filter)
{
    int result = allow(filter, harmless, G_N_ELEMENTS(harmless));
    if (result == 0 && SANITIZED)
        result = allow(filter, for_sanitizer, G_N_ELEMENTS(for_sanitizer));
    if (result == 0)
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(openat), 1,
                                  SCMP_A2(SCMP_CMP_MASKED_EQ, O_ACCMODE | O_CREAT | O_TRUNC, 0));
    if (result == 0) /* libelf checks its descriptor */
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(fcntl), 1,
                                  SCMP_A1(SCMP_CMP_EQ, F_GETFD));
    if (result == 0) /* abort() */
        result = seccomp_rule_add(filter, SCMP_ACT_ALLOW, SCMP_SYS(tgkill), 1,
                                  SCMP_A0(SCMP_CMP_EQ, getpid()));
    return result;
}

static void lower_limit(int resource, rlim_t most)
{
    struct rlimit limit = {0};
    (void)getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = MIN(limit.rlim_max, most);
    (void)setrlimit(resource, &limit);
}

bool confine(unsigned seconds, GError **error)
{
    /* Its own crash would hold the user's secrets, and wake the watcher. */
    (void)prctl(PR_SET_DUMPABLE, 0);
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_FSIZE, ANSWER_LIMIT);
    if (!SANITIZED) /* which reserves terabytes */
        lower_limit(RLIMIT_DATA, DATA_LIMIT);

    sigset_t none;
    (void)sigemptyset(&none);
    (void)sigprocmask(SIG_SETMASK, &none, NULL);
    (void)signal(SIGALRM, SIG_DFL);
    (void)alarm(seconds);

    /* An emulator, or a kernel built without seccomp: the limits above are all there is. */
    if (prctl(PR_GET_SECCOMP) < 0 && errno == EINVAL)
        return true;
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    int result = filter ? add_rules(filter) : -ENOMEM;
    if (result == 0)
        result = seccomp_load(filter);
    seccomp_release(filter);
    return result == 0 || fail_errno(error, result, "cannot confine the unwinder");
}
