#include "agent/gate/task.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/run.h"

#define OUTPUT_LIMIT ((off_t)128 * 1024 * 1024)
#define COMPLAINT_LIMIT ((off_t)1024 * 1024)
#define GRACE_MS 2000

struct Task {
    char *name;
    GPid pid; /* 0 once reaped */
    int status;
    Fd exited;
    Fd output;
    Fd complaints;
};

Fd task_memory_file(const char *text)
{
    g_auto(Fd) file = memfd_create("gate", MFD_CLOEXEC);
    if (file < 0 || !fd_write_all(file, text, strlen(text)) || lseek(file, 0, SEEK_SET) < 0)
        return -1;
    return g_steal_fd(&file);
}

static void detach(G_GNUC_UNUSED void *data)
{
    (void)setsid();
    (void)prctl(PR_SET_PDEATHSIG, SIGTERM);
}

Task *task_start(const TaskOptions *options, GError **error)
{
    g_autoptr(Task) task = g_new(Task, 1);
    *task = (Task){
        .name = g_strdup(options->argv[0]),
        .exited = -1,
        .output = task_memory_file(""),
        .complaints = task_memory_file(""),
    };
    g_auto(Fd) text = task_memory_file(options->text ?: "");
    if (text < 0 || task->output < 0 || task->complaints < 0) {
        fail_errno(error, errno, "cannot run %s", task->name);
        return NULL;
    }

    const int extra = TASK_EXTRA_FD;
    g_autoptr(GError) spawn_error = NULL;
    if (!g_spawn_async_with_pipes_and_fds(
            options->folder ?: "/", options->argv, (const char *const *)options->environment,
            G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD, detach, NULL,
            options->input ?: text, options->output ?: task->output,
            options->complaints ?: task->complaints, &options->extra, &extra, options->extra != 0,
            &task->pid, NULL, NULL, NULL, &spawn_error)) {
        if (g_error_matches(spawn_error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
            fail(error, PULSAR_ERROR_NOT_FOUND, "%s is not installed on the host", task->name);
        else
            fail(error, PULSAR_ERROR_FAILED, "%s", spawn_error->message);
        return NULL;
    }
    task->exited = (int)syscall(SYS_pidfd_open, task->pid, 0);
    if (task->exited < 0) {
        fail_errno(error, errno, "cannot watch %s", task->name);
        return NULL;
    }
    return g_steal_pointer(&task);
}

static void reap(Task *task)
{
    int status = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(task->pid, &status, 0));
    task->status = run_shell_status(status);
    task->pid = 0;
}

/* Gently first: git removes its lock files on SIGTERM. */
static void end(Task *task)
{
    struct pollfd exited = {.fd = task->exited, .events = POLLIN};
    (void)kill(-task->pid, SIGTERM);
    (void)TEMP_FAILURE_RETRY(poll(&exited, 1, GRACE_MS));
    (void)kill(-task->pid, SIGKILL);
    reap(task);
}

void task_free(Task *task)
{
    if (task->pid)
        end(task);
    fd_close(task->exited);
    fd_close(task->output);
    fd_close(task->complaints);
    g_free(task->name);
    g_free(task);
}

Fd task_exit_fd(const Task *task)
{
    return task->exited;
}

bool task_has_exited(const Task *task)
{
    struct pollfd exited = {.fd = task->exited, .events = POLLIN};
    return poll(&exited, 1, 0) > 0;
}

int task_wait(Task *task, Fd client)
{
    struct pollfd events[] = {{.fd = task->exited, .events = POLLIN}, {.fd = client}};
    if (task->pid) {
        (void)TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), -1));
        if (events[0].revents)
            reap(task);
        else
            end(task);
    }
    return task->status;
}

/* Cut after a whole line, so that no part of a secret is left that would not be recognised. */
static char *read_back(Fd file, off_t limit)
{
    off_t size = lseek(file, 0, SEEK_END);
    size_t wanted = (size_t)CLAMP(size, 0, limit);
    char *text = g_malloc0(wanted + 1);
    if (pread(file, text, wanted, 0) < size)
        *(strrchr(text, '\n') ?: text) = '\0';
    return text;
}

char *task_output(const Task *task)
{
    return read_back(task->output, OUTPUT_LIMIT);
}

char *task_complaints(const Task *task)
{
    return read_back(task->complaints, COMPLAINT_LIMIT);
}

char *task_finish(Task *task, Fd client, GError **error)
{
    if (!task)
        return NULL;
    if (task_wait(task, client) == 0)
        return task_output(task);

    g_autofree char *said = g_strstrip(task_complaints(task));
    fail(error, PULSAR_ERROR_FAILED, "%s failed%s%s", task->name, *said ? ":\n" : "", said);
    return NULL;
}

char *task_run(const TaskOptions *options, Fd client, GError **error)
{
    g_autoptr(Task) task = task_start(options, error);
    return task_finish(task, client, error);
}
