#include "agent/sandbox/session.h"

#include <stdio.h>

#include "agent/sandbox/forward.h"
#include "agent/sandbox/home.h"
#include "agent/sandbox/job.h"
#include "agent/sandbox/network.h"
#include "agent/sandbox/parts.h"
#include "agent/sandbox/view.h"
#include "agent/sandbox/watch.h"
#include "redact/redactor.h"

#define GIT_CONFIG SANDBOX_FOLDER "/gitconfig"

Session *session_new(const char *folder, SandboxSay say, GError **error)
{
    g_autoptr(Session) session = g_new0(Session, 1);
    session->say = say;
    session->folder = path_resolve(folder ? folder : ".");
    bool ready = watch_recover(session->folder, say, error) &&
                 (session->project = project_find(folder, error)) &&
                 (session->policy = policy_load(session->project, error));
    return ready ? g_steal_pointer(&session) : NULL;
}

void session_free(Session *session)
{
    g_clear_pointer(&session->policy, policy_free);
    g_clear_pointer(&session->project, project_free);
    g_free(session->folder);
    g_free(session);
}

static bool is_online(const Sandbox *sandbox)
{
    return sandbox->policy->value[POLICY_NETWORK] == NETWORK_OPEN;
}

/* The files that the settings came from are not seen inside. */
static void add_policy(Sandbox *sandbox)
{
    Policy policy = *sandbox->policy;
    if (!policy.value[POLICY_ENABLED]) {
        policy.value[POLICY_ENABLED] = true;
        policy.layer[POLICY_ENABLED] = LAYER_OPTION;
    }
    g_autoptr(json_t) description = policy_describe(&policy, sandbox->project);
    g_autoptr(SafeDoc) doc = escape_document(description);
    g_autofree char *text = json_dumps(safe_doc_peek(doc), 0);
    sandbox_mount(sandbox, MOUNT_TEXT, text, SANDBOX_POLICY);
}

/* Lists all that is inside but the project. Makes the first of @argv a path inside. */
static bool furnish(Sandbox *sandbox, char **argv, const char *report, GError **error)
{
    view_add_system(sandbox);
    add_policy(sandbox);
    if (is_online(sandbox))
        network_add_resolver(sandbox);
    if (sandbox->agent) {
        g_autofree char *program = argv[0];
        argv[0] = g_strdup(program);
        char *inside = home_add(sandbox, error) ? view_add_program(sandbox, program, error) : NULL;
        if (!inside)
            return false;
        g_free(argv[0]);
        argv[0] = inside;
    }
    g_autofree char *folder = report ? g_path_get_dirname(report) : NULL;
    if (folder && !g_tree_lookup(sandbox->mounts, folder))
        sandbox_mount(sandbox, MOUNT_READ_ONLY, folder, folder);
    if (!view_add_allowed(sandbox, error))
        return false;

    for (const SandboxPart *part = sandbox_parts; *part; part++)
        if (!(*part)(sandbox, error))
            return false;
    sandbox_mount(sandbox, MOUNT_TEXT, sandbox->git_config->str, GIT_CONFIG);
    sandbox_setenv(sandbox, "GIT_CONFIG_GLOBAL", GIT_CONFIG);
    return !sandbox->agent || home_make_mount_points(sandbox, error);
}

static void announce(const Sandbox *sandbox, const char *report)
{
    const Policy *policy = sandbox->policy;
    bool read_only = policy->value[POLICY_MODE] == SANDBOX_READ_ONLY;
    g_autoptr(GString) seen = g_string_new(NULL);
    g_string_printf(seen, "%s (%s)", sandbox->project->root, read_only ? "read-only" : "writable");
    for (size_t i = 0; i < policy->paths->len; i++) {
        const PolicyGrant *grant = policy->paths->pdata[i];
        g_string_append_printf(seen, ", %s (%s)", grant->name,
                               grant->writable && !read_only ? "writable" : "read-only");
    }
    sandbox->say("%s is in a sandbox with %s. It sees %s, %sthe system (read-only) and a home of "
                 "its own.",
                 sandbox->agent->label, is_online(sandbox) ? "the internet" : "no network",
                 seen->str, report ? "the report, " : "");
}

static int run_inside(Sandbox *sandbox, const char *folder, char **command, const char *report,
                      GError **error)
{
    g_auto(GStrv) argv = g_strdupv(command);
    Bubblewrap *bubblewrap = furnish(sandbox, argv, report, error)
                                 ? bubblewrap_start(sandbox, argv, folder, error)
                                 : NULL;
    if (!bubblewrap)
        return -1;
    if (is_online(sandbox) && !network_connect(sandbox, bubblewrap->command, error)) {
        bubblewrap_finish(bubblewrap);
        return -1;
    }
    g_autoptr(Forward) forward G_GNUC_UNUSED =
        sandbox->port ? forward_start(g_steal_fd(&bubblewrap->listener), sandbox->port) : NULL;
    if (sandbox->agent)
        announce(sandbox, report);
    return job_run(bubblewrap);
}

static int run_watched(const Session *session, const Agent *agent, char **argv, const char *report,
                       GError **error)
{
    g_autoptr(Sandbox) sandbox =
        sandbox_new(session->project, session->policy, agent, session->say);
    Watch *watch = project_check(session->project, error)
                       ? watch_begin(sandbox, session->folder, error)
                       : NULL;
    int status = watch ? run_inside(sandbox, session->folder, argv, report, error) : -1;
    if (status < 0)
        g_prefix_error(error, "cannot start the sandbox: ");

    g_autoptr(GError) cause = NULL;
    sandbox->swept = watch && watch_end(watch, &cause);
    if (!cause)
        return status;
    session->say("%s; run neither git nor an agent there before you have looked", cause->message);
    return status == 0 ? EXIT_FAILURE : status;
}

int session_run(const Session *session, const Agent *agent, char **argv, const char *report,
                GError **error)
{
    (void)fflush(stdout);
    sigset_t usual;
    job_block_signals(&usual);
    int status = run_watched(session, agent, argv, report, error);
    (void)sigprocmask(SIG_SETMASK, &usual, NULL);
    return status;
}
