#include "base/run.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

#define OUTPUT_LIMIT ((size_t)64 * 1024 * 1024)
#define SIGNALLED_STATUS 128

static char *read_back(int fd, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", fd);
    return file_read(path, OUTPUT_LIMIT, NULL, error);
}

/* A session of its own: it cannot take the terminal, and its children can be killed with it. */
static void detach(G_GNUC_UNUSED void *data)
{
    (void)setsid();
}

char *run_last_line(int fd)
{
    g_autofree char *said = read_back(fd, NULL);
    const char *last = said ? strrchr(g_strchomp(said), '\n') : NULL;
    return g_strdup(last ? last + 1 : said ? said : "");
}

int run_shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? SIGNALLED_STATUS + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

static bool wait_or_kill(pid_t pid, int timeout_ms, int *wait_status)
{
    g_auto(Fd) process = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd exited = {.fd = process, .events = POLLIN};
    bool in_time = process < 0 || TEMP_FAILURE_RETRY(poll(&exited, 1, timeout_ms)) > 0;
    if (!in_time)
        (void)kill(-pid, SIGKILL);
    (void)TEMP_FAILURE_RETRY(waitpid(pid, wait_status, 0));
    return in_time;
}

char *run_capture(const char *const *argv, int timeout_ms, int *status, GError **error)
{
    g_autofree char *program = g_find_program_in_path(argv[0]);
    if (!program) {
        fail(error, PULSAR_ERROR_NOT_FOUND, "%s is not installed", argv[0]);
        return NULL;
    }

    /* Files, not pipes: a daemon it leaves behind cannot keep us waiting. */
    g_auto(Fd) output = memfd_create("output", MFD_CLOEXEC);
    g_auto(Fd) complaints = memfd_create("complaints", MFD_CLOEXEC);
    if (output < 0 || complaints < 0) {
        fail_errno(error, errno, "cannot run %s", argv[0]);
        return NULL;
    }
    GPid pid = 0;
    if (!g_spawn_async_with_fds(NULL, (char **)argv, NULL,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, detach, NULL, &pid,
                                -1, output, complaints, error))
        return NULL;

    int wait_status = 0;
    if (!wait_or_kill(pid, timeout_ms, &wait_status)) {
        fail(error, PULSAR_ERROR_FAILED, "%s gave no answer in %g s", argv[0], timeout_ms / 1e3);
        return NULL;
    }
    if (status && WIFEXITED(wait_status)) {
        *status = WEXITSTATUS(wait_status);
    } else if (wait_status != 0) {
        g_autofree char *last = run_last_line(complaints);
        fail(error, PULSAR_ERROR_FAILED, "%s failed%s%s", argv[0], *last ? ": " : "", last);
        return NULL;
    }
    return read_back(output, error);
}
