#include <errno.h>
#include <unistd.h>

#include "agent/sandbox/session.h"
#include "cli/agent.h"
#include "cli/output.h"

static int run(Call *call, GError **error)
{
    g_autofree char *mode = NULL;
    g_autofree char *network = NULL;
    const GOptionEntry options[] = {
        {"mode", 0, 0, G_OPTION_ARG_FILENAME, &mode, "workspace, read-only or full-access", "MODE"},
        {"network", 0, 0, G_OPTION_ARG_FILENAME, &network, "Whether it reaches the internet",
         "open|off"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(Session) session = call_parse(call, options, 1, CALL_ANY_NUMBER, error)
                                     ? session_new(NULL, output_error, error)
                                     : NULL;
    if (!session || !policy_override(session->policy, POLICY_MODE, mode, error))
        return EXIT_FAILURE;
    Policy *policy = session->policy;
    bool read_only = policy->value[POLICY_MODE] == SANDBOX_READ_ONLY;
    if (!policy_override(policy, POLICY_NETWORK, !network && read_only ? "off" : network, error))
        return EXIT_FAILURE;

    char **argv = call_operands(call);
    if (policy->value[POLICY_MODE] != SANDBOX_FULL_ACCESS)
        return session_run(session, NULL, argv, NULL, error);

    if (policy->value[POLICY_NETWORK] == NETWORK_OFF &&
        policy->layer[POLICY_NETWORK] >= LAYER_OPTION) {
        fail(error, PULSAR_ERROR_USAGE,
             "full-access has no sandbox, so the network cannot be off; use --mode workspace");
        return EXIT_FAILURE;
    }
    if (!mode)
        output_error("the mode is full-access, so there is no sandbox");
    execvp(argv[0], argv);
    fail_errno(error, errno, "cannot run %s", argv[0]);
    return EXIT_FAILURE;
}

const Command agent_sandbox_exec_command = {
    .name = "exec",
    .arguments = "-- COMMAND...",
    .summary = "Run any command in the sandbox",
    .details = "It works whether the sandbox is on for agents or not. The command gets an empty\n"
               "home folder, and its exit status comes back. In read-only mode the network is off\n"
               "unless you ask for it.",
    .example = "pulsar agent sandbox exec --network off -- make check",
    .run = run,
    .complete = complete_sandbox_option,
    .wraps_program = true,
};
