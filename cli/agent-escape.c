#include "agent/gate/channel.h"
#include "cli/agent.h"

#define USUAL_WAIT_S 300

static int run_escape(Call *call, GError **error)
{
    g_autofree char *reason = NULL;
    int wait = USUAL_WAIT_S;
    const GOptionEntry options[] = {
        {"reason", 0, 0, G_OPTION_ARG_FILENAME, &reason, "Why, in a sentence for the user", "TEXT"},
        {"wait", 0, 0, G_OPTION_ARG_INT, &wait, "How long to wait for an answer (300)", "SECONDS"},
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 1, CALL_ANY_NUMBER, error) ||
        (!reason && !fail(error, PULSAR_ERROR_USAGE, "tell the user why, with --reason TEXT")))
        return EXIT_FAILURE;

    g_auto(Fd) gate = channel_connect(error);
    if (gate < 0)
        return EXIT_FAILURE;
    g_autofree char *folder = g_get_current_dir();
    g_autoptr(json_t) answer =
        channel_call(gate,
                     json_pack("{sssosososi}", "do", "escape", "command",
                               json_from_strv((const char *const *)call_operands(call)), "folder",
                               json_text(folder), "reason", json_text(reason), "wait", wait),
                     error);
    return answer ? (int)json_get_int(answer, "status") : EXIT_FAILURE;
}

const Command agent_escape_command = {
    .name = "escape",
    .arguments = "--reason TEXT -- COMMAND...",
    .summary = "From inside the sandbox, ask the user to run one command outside",
    .details = "The command gets no input, and its output and exit status come back.\n"
               "No answer is a refusal.",
    .example = "pulsar agent escape --reason 'See why CI failed' -- gh run view --log-failed 42",
    .run = run_escape,
    .wraps_program = true,
};
