#include "agent/model/clients.h"
#include "agent/model/setup.h"
#include "agent/model/status.h"
#include "cli/agent.h"
#include "cli/output.h"

#define FIRST_USER_PORT 1024
#define LEAST_CONTEXT 512
#define MOST_CONTEXT (16 * 1024 * 1024)

static SafeDoc *answer(GError **error)
{
    return output_redact(model_status_collect(error), error);
}

static int run_status(Call *call, GError **error)
{
    return output_answer(call, answer, model_status_render, error);
}

static bool parse_number(const char *option, const char *text, int least, int most, int *number,
                         GError **error)
{
    gint64 value = 0;
    if (text && !g_ascii_string_to_signed(text, 10, least, most, &value, NULL))
        return fail(error, PULSAR_ERROR_USAGE, "%s takes a number from %d to %d", option, least,
                    most);
    *number = (int)value;
    return true;
}

static int run_on(Call *call, GError **error)
{
    gboolean at_login = false;
    g_autofree char *port = NULL;
    g_autofree char *context = NULL;
    const GOptionEntry options[] = {
        {"at-login", 0, 0, G_OPTION_ARG_NONE, &at_login, "Also start it at each login", NULL},
        {"port", 0, 0, G_OPTION_ARG_FILENAME, &port, "Listen here, not on 18080", "PORT"},
        {"context", 0, 0, G_OPTION_ARG_FILENAME, &context,
         "Hold this much of a conversation, not 32768", "TOKENS"},
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, 1, error))
        return EXIT_FAILURE;
    ModelWish wish = {.name = call_operands(call)[0], .at_login = at_login};
    if (!parse_number("--port", port, FIRST_USER_PORT, G_MAXUINT16, &wish.port, error) ||
        !parse_number("--context", context, LEAST_CONTEXT, MOST_CONTEXT, &wish.context, error))
        return EXIT_FAILURE;

    g_autoptr(Settings) settings = settings_load(error);
    g_autoptr(Model) model = settings ? model_turn_on(&wish, settings, output_line, error) : NULL;
    if (!model)
        return EXIT_FAILURE;

    g_autofree char *url = model_url(model);
    g_autofree char *aider = clients_aider_command(model);
    output_line("%s is ready at %s (%s), and %s at login.", model->name, url, model->accelerator,
                at_login ? "starts" : "does not start");
    output_line("Triage on it:  pulsar agent ask --local --crash latest");
    output_line("With aider:    %s", aider);
    return EXIT_SUCCESS;
}

static int run_off(Call *call, GError **error)
{
    gboolean purge = false;
    const GOptionEntry options[] = {
        {"purge", 0, 0, G_OPTION_ARG_NONE, &purge, "Delete the downloaded models too", NULL},
        G_OPTION_ENTRY_NULL,
    };
    return call_parse(call, options, 0, 0, error) && model_turn_off(purge, output_line, error)
               ? EXIT_SUCCESS
               : EXIT_FAILURE;
}

static const Command on_command = {
    .name = "on",
    .arguments = "[MODEL]",
    .summary = "Run a model on this machine, as a user service",
    .details = "MODEL is a GGUF file, or OWNER/NAME[:QUANTISATION] on Hugging Face, which is\n"
               "downloaded once. Without it the model stays, or is " MODEL_DEFAULT "\n"
               "(2.5 GB). It needs llama-server or podman.",
    .example = "pulsar agent model on Qwen/Qwen3-8B-GGUF:Q4_K_M",
    .run = run_on,
    .takes_files = true,
};

static const Command off_command = {
    .name = "off",
    .summary = "Remove the service, its key and opencode's provider",
    .example = "pulsar agent model off --purge",
    .run = run_off,
};

const Command agent_model_command = {
    .name = "model",
    .arguments = "[COMMAND]",
    .summary = "Run a local model, so that a report need not leave this machine",
    .details = "It listens on 127.0.0.1 only, and requires a key.\n"
               "With no command, shows whether it is ready.",
    .example = "pulsar agent model",
    .run = run_status,
    .subcommands = (const Command *const[]){&on_command, &off_command, NULL},
};
