#include "cli/gate.h"

#include <unistd.h>

#include "agent/gate/address.h"
#include "agent/gate/gate.h"
#include "agent/gate/pins.h"
#include "agent/gate/remote-helper.h"
#include "agent/gate/store.h"
#include "agent/gate/task.h"
#include "cli/gh.h"
#include "cli/output.h"

bool gate_check_outside(GError **error)
{
    return !g_getenv(SANDBOX_VARIABLE) ||
           fail(error, PULSAR_ERROR_DENIED, "only the user can do this, outside the sandbox");
}

static int run_repin(Call *call, GError **error)
{
    if (!call_parse(call, NULL, 0, 0, error) || !gate_check_outside(error))
        return EXIT_FAILURE;
    g_autoptr(Project) project = project_find(NULL, error);
    g_autoptr(Policy) policy =
        project && project_check(project, error) ? policy_load(project, error) : NULL;
    g_autoptr(GateHost) host = policy ? gate_host_new(project, policy) : NULL;
    g_auto(Fd) lock = host ? gate_store_lock(host->store, error) : -1;
    if (lock < 0 || !pins_renew(host, error))
        return EXIT_FAILURE;

    const json_t *remotes = json_object_get(host->pins, "remotes");
    output_line("From its next session, a sandbox on %s reaches %s", project->root,
                json_array_size(remotes) ? "these remotes:" : "no remote.");
    json_each (remote, remotes) {
        g_autofree char *url = address_strip(json_get_text(remote, "location"));
        output_line("  %s  %s%s", json_get_text(remote, "name"), url,
                    json_get_bool(remote, "push") ? "" : " (fetch only)");
    }
    return EXIT_SUCCESS;
}

const Command agent_repin_command = {
    .name = "repin",
    .summary = "Let the sandbox reach the remotes that this project has now",
    .details = "The gate keeps to the remotes, and the project's settings for reaching them, that\n"
               "it found on the first sandboxed run.",
    .example = "pulsar agent sandbox repin",
    .run = run_repin,
};

static int run_remote_helper(Call *call, GError **error)
{
    return call_parse(call, NULL, 2, 2, error) &&
                   remote_helper_run(call_operands(call)[0], call_operands(call)[1], error)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

/* The gate writes a byte if the push may go on. */
static int run_hook(G_GNUC_UNUSED Call *call, G_GNUC_UNUSED GError **error)
{
    char verdict = 0;
    return read(TASK_EXTRA_FD, &verdict, 1) == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}

const Command *gate_find_alias(const char *program)
{
    static const Command remote_helper = {
        .name = GATE_REMOTE_HELPER,
        .arguments = "REMOTE URL",
        .summary = "Carry git's fetches and pushes to the gate",
        .example = "git push origin fix-crash",
        .run = run_remote_helper,
    };
    static const Command hook = {.name = GATE_HOOK, .run = run_hook};

    const Command *aliases[] = {&gh_command, &remote_helper, &hook};
    const char *slash = strrchr(program, '/');
    for (size_t i = 0; i < G_N_ELEMENTS(aliases); i++)
        if (g_str_equal(slash ? slash + 1 : program, aliases[i]->name))
            return aliases[i];
    return NULL;
}
