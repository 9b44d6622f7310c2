#include "system/update.h"
#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"

#define EXIT_NEWER 10

SafeDoc *answer_update_check(GError **error)
{
    return output_redact(update_check(error), error);
}

static int run(Call *call, GError **error)
{
    gboolean check = false;
    gboolean json = false;
    const GOptionEntry options[] = {
        {"check", 0, 0, G_OPTION_ARG_NONE, &check, "Ask the remote, and install nothing", NULL},
        JSON_OPTION(&json),
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, 0, error))
        return EXIT_FAILURE;
    if (!check) {
        fail(error, PULSAR_ERROR_USAGE, "Pulsar installs no updates; use 'pulsar update --check'");
        return EXIT_FAILURE;
    }
    g_autoptr(SafeDoc) doc = answer_update_check(error);
    if (!doc)
        return EXIT_FAILURE;
    output_doc(doc, json ? NULL : update_render);
    return json_get_bool(safe_doc_peek(doc), "available") ? EXIT_NEWER : EXIT_SUCCESS;
}

const Command update_command = {
    .name = "update",
    .arguments = "--check",
    .summary = "Ask whether a newer system image is available",
    .details = "The exit status is 0 if this one is current, 10 if there is a newer one, and 1 if\n"
               "Pulsar cannot tell.",
    .example = "pulsar update --check",
    .run = run,
};
