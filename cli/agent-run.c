#include "agent/handoff.h"
#include "agent/launch.h"
#include "cli/agent.h"
#include "cli/output.h"

static int run(Call *call, GError **error)
{
    gboolean no_sandbox = false;
    const GOptionEntry options[] = {NO_SANDBOX_OPTION(&no_sandbox), G_OPTION_ENTRY_NULL};
    if (!call_parse(call, options, 1, CALL_ANY_NUMBER, error))
        return EXIT_FAILURE;

    char **operands = call_operands(call);
    g_autoptr(Settings) settings = settings_load(error);
    g_autoptr(Login) login = login_new();
    g_autoptr(Agent) agent =
        settings ? agent_find_installed(settings, login, operands[0], error) : NULL;
    if (!agent)
        return EXIT_FAILURE;

    g_auto(GStrv) argv = handoff_plain_command(agent, operands + 1);
    const Launch launch = {agent, argv, .no_sandbox = no_sandbox, .say = output_error};
    return launch_agent(&launch, login, error);
}

const Command agent_run_command = {
    .name = "run",
    .arguments = "NAME [ARGUMENT...]",
    .summary = "Start an agent",
    .details = "The arguments go to the agent, and its exit status comes back. Crashes of the\n"
               "programs it runs raise no notification.",
    .example = "pulsar agent run claude --continue",
    .run = run,
    .complete = complete_agent_name,
    .wraps_program = true,
    .offers_program = true,
};
