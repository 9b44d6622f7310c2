/* One command outside the sandbox, once the user or a rule allows it. */

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <unistd.h>

#include "agent/gate/approval.h"
#include "agent/gate/channel.h"
#include "agent/gate/github.h"
#include "agent/gate/permits.h"
#include "agent/gate/prompt.h"
#include "agent/gate/serve.h"
#include "agent/gate/task.h"
#include "base/error.h"

#define ANSWER_POLL_MS 50

/* A whole pipe's worth. */
#define BLOCK_SIZE 65536

typedef struct {
    const GateHost *host;
    Fd client;
    const json_t *request;
    const char *const *command;
    const char *folder;
    const char *rule; /* that covers the command, whether or not the user has made it */
    bool has_rule;
} Escape;

static Verdict await_verdict(const Escape *escape, GError **error)
{
    g_autoptr(Approval) approval =
        approval_new(escape->command, escape->folder, json_get_text(escape->request, "reason"),
                     escape->has_rule ? NULL : escape->rule, error);
    if (!approval)
        return VERDICT_NONE;
    g_autoptr(Prompt) prompt = prompt_show(approval->shown);
    int seconds = (int)json_get_int(escape->request, "wait");
    channel_say(escape->client,
                "waiting up to %d s for the user to answer %s'pulsar agent permissions' in another "
                "terminal",
                seconds, prompt ? "the notification, or " : "");

    int64_t deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    while (approval_verdict(approval) == VERDICT_NONE && g_get_monotonic_time() < deadline &&
           !channel_closed(escape->client, ANSWER_POLL_MS))
        if (prompt)
            prompt_process(prompt);

    if (approval_answer(approval->shown, VERDICT_REFUSE) || channel_closed(escape->client, 0)) {
        fail(error, PULSAR_ERROR_DENIED, "refused: no answer came in %d s", seconds);
        return VERDICT_NONE;
    }
    Verdict verdict = approval_verdict(approval);
    if (verdict < VERDICT_ONCE)
        fail(error, PULSAR_ERROR_DENIED, "the user refused");
    return verdict;
}

static bool get_leave(const Escape *escape, GError **error)
{
    Verdict verdict = await_verdict(escape, error);
    if (verdict == VERDICT_ALWAYS && escape->rule)
        return permits_set(escape->host->store, escape->rule, true, error);
    return verdict >= VERDICT_ONCE;
}

/* The sandbox is still running, and may have planted a repository or a "commondir" whose settings
 * git would obey. */
static char **hold_to_project(const GateHost *host, char **environment)
{
    const char *git_dir = host->git_dir ?: "/dev/null";
    environment = g_environ_setenv(environment, "GIT_DIR", git_dir, true);
    environment = g_environ_setenv(environment, "GIT_COMMON_DIR", git_dir, true);
    environment = g_environ_setenv(environment, "GIT_WORK_TREE", host->project, true);
    environment = git_environment_add(environment, "submodule.recurse", "false");
    environment = git_environment_add(environment, "fetch.recurseSubmodules", "false");
    return git_environment_add(environment, "push.recurseSubmodules", "no");
}

static void relay_block(Fd client, int stream, struct pollfd *pipe)
{
    char block[BLOCK_SIZE];
    ssize_t count = read(pipe->fd, block, sizeof block);
    if (count > 0)
        channel_relay(client, stream, block, (size_t)count);
    else
        pipe->fd = -1;
}

/* Ends with the command, even if it left a daemon that holds the pipes. */
static void relay_output(Fd client, const Task *task, Fd output, Fd complaints)
{
    struct pollfd events[] = {
        {.fd = task_exit_fd(task), .events = POLLIN},
        [STDOUT_FILENO] = {.fd = output, .events = POLLIN},
        [STDERR_FILENO] = {.fd = complaints, .events = POLLIN},
        {.fd = client},
    };
    while (!events[0].revents && !events[3].revents &&
           TEMP_FAILURE_RETRY(poll(events, G_N_ELEMENTS(events), -1)) > 0)
        for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++)
            if (events[stream].revents)
                relay_block(client, stream, &events[stream]);
}

static bool run(const Escape *escape, const char *folder, char **environment, GError **error)
{
    int output[2] = {-1, -1};
    int complaints[2] = {-1, -1};
    bool piped = g_unix_open_pipe(output, FD_CLOEXEC, error) &&
                 g_unix_open_pipe(complaints, FD_CLOEXEC, error);
    g_auto(Fd) output_end = output[0];
    g_auto(Fd) complaints_end = complaints[0];
    g_autoptr(Task) task = piped ? task_start(&(TaskOptions){.argv = escape->command,
                                                             .environment = environment,
                                                             .folder = folder,
                                                             .output = output[1],
                                                             .complaints = complaints[1]},
                                              error)
                                 : NULL;
    fd_close(output[1]);
    fd_close(complaints[1]);
    if (!task)
        return false;

    relay_output(escape->client, task, output_end, complaints_end);
    int status = task_wait(task, escape->client);
    return channel_send(escape->client, json_pack("{si}", "status", status), error);
}

/* In the order that gh itself prefers. Never empty, or gh would ask git. */
static char *pinned_repository(const GateHost *host)
{
    const json_t *remotes = json_object_get(host->pins, "remotes");
    const json_t *chosen = json_array_get(remotes, 0);
    static const char *const rising[] = {"origin", "github", "upstream"};
    for (size_t i = 0; i < G_N_ELEMENTS(rising); i++)
        json_each (remote, remotes)
            if (g_str_equal(json_get_text(remote, "name"), rising[i]))
                chosen = remote;
    g_autoptr(GitHubRepository) repository =
        chosen ? github_repository_parse(json_get_text(chosen, "location"), NULL) : NULL;
    return repository ? g_strjoin("/", strstr(repository->site, "//") + 2, repository->owner,
                                  repository->name, NULL)
                      : g_strdup("none");
}

/* Nobody is watching, so the command sees nothing of the project. */
static bool run_by_rule(const Escape *escape, GError **error)
{
    g_autofree char *repository = pinned_repository(escape->host);
    g_auto(GStrv) environment =
        g_environ_setenv(gate_host_environment(escape->host), "GH_REPO", repository, true);
    return run(escape, "/", environment, error);
}

static bool run_if_approved(const Escape *escape, const char *opened_folder, GError **error)
{
    g_auto(GStrv) environment =
        g_environ_setenv(gate_host_environment(escape->host), "PWD", escape->folder, true);
    if (escape->rule)
        environment = hold_to_project(escape->host, environment);
    return get_leave(escape, error) && run(escape, opened_folder, environment, error);
}

/* There git would mean another repository than the one that a rule is for. */
static bool is_in_nested_repository(const GateHost *host, const char *folder)
{
    for (g_autofree char *step = g_strdup(folder); strlen(step) > strlen(host->project);
         *strrchr(step, '/') = '\0') {
        g_autofree char *marker = g_build_filename(step, ".git", NULL);
        if (g_file_test(marker, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

bool serve_escape(const GateHost *host, Fd client, const json_t *request, GError **error)
{
    /* Opened first, so that the folder that is shown is the one that is used. */
    g_auto(Fd) folder = open(json_get_text(request, "folder"), O_PATH | O_DIRECTORY | O_CLOEXEC);
    g_autofree char *opened = g_strdup_printf("/proc/self/fd/%d", folder);
    g_autofree char *real = g_file_read_link(opened, NULL);
    if (!real || !path_is_within(real, host->project))
        return fail(error, PULSAR_ERROR_DENIED, "ask from a folder in the project");

    g_auto(GStrv) command = json_to_strv(json_object_get(request, "command"));
    Escape escape = {host, client, request, (const char *const *)command, real};
    if (!host->read_only && !is_in_nested_repository(host, real))
        escape.rule = permit_for(host, escape.command);
    g_auto(GStrv) rules = escape.rule ? permits_list(host->store, NULL) : NULL;
    escape.has_rule = rules && g_strv_contains((const char *const *)rules, escape.rule);

    if (!escape.has_rule || json_get_bool(request, "failed_inside"))
        return run_if_approved(&escape, opened, error);
    if (permit_runs_inside(escape.rule))
        return channel_send(client, json_pack("{sb}", "run_inside", true), error);
    return run_by_rule(&escape, error);
}
