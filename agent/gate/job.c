#include "agent/gate/job.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"

#define OUTPUT_LIMIT ((off_t)128 * 1024 * 1024)
#define COMPLAINT_LIMIT ((off_t)1024 * 1024)
#define GRACE_MS 2000
#define SIGNALLED_STATUS 128

struct Job {
    char *name;
    GPid pid; /* 0 once reaped */
    int status;
    Fd exited;
    Fd output;
    Fd complaints;
};

Fd job_memory_file(const char *text)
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

Job *job_start(const JobOptions *options, GError **error)
{
    g_autoptr(Job) job = g_new(Job, 1);
    *job = (Job){
        .name = g_strdup(options->argv[0]),
        .exited = -1,
        .output = job_memory_file(""),
        .complaints = job_memory_file(""),
    };
    g_auto(Fd) text = job_memory_file(options->text ?: "");
    if (text < 0 || job->output < 0 || job->complaints < 0) {
        fail_errno(error, errno, "cannot run %s", job->name);
        return NULL;
    }

    const int extra = JOB_EXTRA_FD;
    g_autoptr(GError) spawn_error = NULL;
    if (!g_spawn_async_with_pipes_and_fds(
            options->folder ?: "/", options->argv, (const char *const *)options->environment,
            G_SPAWN_SEARCH_PATH_FROM_ENVP | G_SPAWN_DO_NOT_REAP_CHILD, detach, NULL,
            options->input ?: text, options->output ?: job->output,
            options->complaints ?: job->complaints, &options->extra, &extra, options->extra != 0,
            &job->pid, NULL, NULL, NULL, &spawn_error)) {
        if (g_error_matches(spawn_error, G_SPAWN_ERROR, G_SPAWN_ERROR_NOENT))
            fail(error, PULSAR_ERROR_NOT_FOUND, "%s is not installed on the host", job->name);
        else
            fail(error, PULSAR_ERROR_FAILED, "%s", spawn_error->message);
        return NULL;
    }
    job->exited = (int)syscall(SYS_pidfd_open, job->pid, 0);
    if (job->exited < 0) {
        fail_errno(error, errno, "cannot watch %s", job->name);
        return NULL;
    }
    return g_steal_pointer(&job);
}

static void reap(Job *job)
{
    int status = 0;
    (void)TEMP_FAILURE_RETRY(waitpid(job->pid, &status, 0));
    job->status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED_STATUS + WTERMSIG(status);
    job->pid = 0;
}

/* Gently first: git removes its lock files on SIGTERM. */
static void end(Job *job)
{
    struct pollfd exited = {.fd = job->exited, .events = POLLIN};
    (void)kill(-job->pid, SIGTERM);
    (void)TEMP_FAILURE_RETRY(poll(&exited, 1, GRACE_MS));
    (void)kill(-job->pid, SIGKILL);
    reap(job);
}

void job_free(Job *job)
{
    if (job->pid)
        end(job);
    fd_close(job->exited);
    fd_close(job->output);
    fd_close(job->complaints);
    g_free(job->name);
    g_free(job);
}

Fd job_exit_fd(const Job *job)
{
    return job->exited;
}

int job_wait(Job *job, Fd client)
{
    struct pollfd events[] = {{.fd = job->exited, .events = POLLIN}, {.fd = client}};
    if (job->pid) {
        (void)TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), -1));
        if (events[0].revents)
            reap(job);
        else
            end(job);
    }
    return job->status;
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

char *job_output(const Job *job)
{
    return read_back(job->output, OUTPUT_LIMIT);
}

char *job_complaints(const Job *job)
{
    return read_back(job->complaints, COMPLAINT_LIMIT);
}

char *job_finish(Job *job, Fd client, GError **error)
{
    if (!job)
        return NULL;
    if (job_wait(job, client) == 0)
        return job_output(job);

    g_autofree char *said = g_strstrip(job_complaints(job));
    fail(error, PULSAR_ERROR_FAILED, "%s failed%s%s", job->name, *said ? ":\n" : "",
         said);
    return NULL;
}

char *job_run(const JobOptions *options, Fd client, GError **error)
{
    g_autoptr(Job) job = job_start(options, error);
    return job_finish(job, client, error);
}
