#include "agent/gate/address.h"
#include "agent/gate/pins.h"
#include "agent/gate/store.h"
#include "agent/sandbox/session.h"
#include "base/file.h"
#include "cli/agent.h"
#include "cli/output.h"

static int run_push(Call *call, GError **error)
{
    static const char *const meanings[] = {
        [PUSH_ALL] = "any branch",
        [PUSH_BRANCHES] = "any branch but the remote's default",
        [PUSH_OFF] = "nothing",
    };
    gboolean here = false;
    const GOptionEntry options[] = {
        {"here", 0, 0, G_OPTION_ARG_NONE, &here, "For this project only", NULL},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(Project) project = NULL;
    if (!call_parse(call, options, 1, 1, error) || !sandbox_find_scope(here, &project, error) ||
        !policy_store(project, POLICY_PUSH, call_operands(call)[0], error))
        return EXIT_FAILURE;

    int chosen = policy_parse(POLICY_PUSH, call_operands(call)[0], NULL);
    output_line("New sessions%s may push %s.", here ? " on this project" : "", meanings[chosen]);
    g_autoptr(Session) session = session_new(NULL, output_error, NULL);
    if (session && session->policy->value[POLICY_PUSH] != chosen)
        output_line("But here another setting says '%s'; see 'pulsar agent sandbox'.",
                    policy_word(session->policy, POLICY_PUSH));
    return EXIT_SUCCESS;
}

static void complete_push(G_GNUC_UNUSED const char *option)
{
    output_line("branches\nall\noff");
}

const Command agent_sandbox_push_command = {
    .name = "push",
    .arguments = "branches|all|off",
    .summary = "Choose what may be pushed from the sandbox",
    .details = "Any branch but the remote's default, any branch, or nothing. Tags, deletions and\n"
               "forced updates never pass.",
    .example = "pulsar agent sandbox push off --here",
    .run = run_push,
    .complete = complete_push,
};

static int run_repin(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 0, 0, error) || !sandbox_find_scope(false, NULL, error))
        return EXIT_FAILURE;
    /* This first clears away what a killed session left. */
    g_autoptr(Session) session = session_new(NULL, output_error, error);
    g_autoptr(GateHost) host = session && project_check(session->project, error)
                                   ? gate_host_new(session->project, session->policy)
                                   : NULL;
    g_auto(Fd) lock = host ? gate_store_lock(host->store, error) : -1;
    if (lock < 0 || !pins_renew(host, error))
        return EXIT_FAILURE;

    const json_t *remotes = json_object_get(host->pins, "remotes");
    output_line("From its next session, a sandbox on %s reaches %s", host->project,
                json_array_size(remotes) ? "these remotes:" : "no remote.");
    json_each (remote, remotes) {
        g_autofree char *url = address_strip(json_get_text(remote, "location"));
        output_line("  %s  %s%s", json_get_text(remote, "name"), url,
                    json_get_bool(remote, "push") ? "" : " (fetch only)");
    }
    return EXIT_SUCCESS;
}

const Command agent_sandbox_repin_command = {
    .name = "repin",
    .summary = "Let the sandbox reach the remotes that this project has now",
    .details = "The gate keeps to the remotes, and the project's settings for reaching them, that\n"
               "it found on the first sandboxed run.",
    .example = "pulsar agent sandbox repin",
    .run = run_repin,
};
