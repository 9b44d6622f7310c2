#include "agent/gate/channel.h"
#include "cli/agent.h"

#define USUAL_WAIT_S 300

static json_t *ask_gate(json_t *request, GError **error)
{
    g_auto(Fd) gate = channel_connect(error);
    return gate >= 0 ? channel_call(gate, json_incref(request), error) : NULL;
}

static bool succeeds_inside(char **command)
{
    int status = 0;
    return g_spawn_sync(NULL, command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL, NULL, &status,
                        NULL) &&
           status == 0;
}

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

    g_autofree char *folder = g_get_current_dir();
    g_autoptr(json_t) request =
        json_pack("{sssosososi}", "do", "escape", "command",
                  json_from_strv((const char *const *)call_operands(call)), "folder",
                  json_text(folder), "reason", json_text(reason), "wait", wait);
    g_autoptr(json_t) answer = ask_gate(request, error);
    if (json_get_bool(answer, "run_inside")) {
        if (succeeds_inside(call_operands(call)))
            return EXIT_SUCCESS;
        json_object_set_new(request, "failed_inside", json_true());
        json_decref(answer);
        answer = ask_gate(request, error);
    }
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
