#include "cli/report.h"

#include "cli/answers.h"
#include "cli/commands.h"
#include "cli/output.h"

void report_options_clear(ReportOptions *options)
{
    g_free(options->lines);
}

bool report_options_apply(const ReportOptions *options, ReportRequest *request, GError **error)
{
    guint64 lines = REPORT_DEFAULT_LINES;
    if (options->lines &&
        !g_ascii_string_to_unsigned(options->lines, 10, 0, REPORT_MOST_LINES, &lines, NULL))
        return fail(error, PULSAR_ERROR_USAGE, "--lines takes a number from 0 to %d, not '%s'",
                    REPORT_MOST_LINES, options->lines);
    request->lines = (int)lines;
    request->deep = options->deep;
    request->debuginfod = options->debuginfod;
    return true;
}

Settings *report_prepare(ReportRequest *request, GError **error)
{
    Settings *settings = settings_load(error);
    if (!settings)
        return NULL;
    request->deep |= settings_enabled(settings, "report", "deep");
    request->debuginfod |= settings_enabled(settings, "report", "debuginfod");
    request->checks = all_checks;
    return settings;
}

SafeDoc *answer_report(const ReportRequest *request, GError **error)
{
    ReportRequest prepared = *request;
    g_autoptr(Settings) settings = report_prepare(&prepared, error);
    return settings ? report_build(&prepared, settings, error) : NULL;
}

static int run(Call *call, GError **error)
{
    g_autofree char *crash = NULL;
    g_autofree char *core = NULL;
    g_autofree char *directory = NULL;
    gboolean text = false;
    gboolean json = false;
    g_auto(ReportOptions) shared = {0};
    const GOptionEntry options[] = {
        {"crash", 0, 0, G_OPTION_ARG_FILENAME, &crash, "Report this crash from the journal",
         "PID|latest|PROGRAM"},
        {"core", 0, 0, G_OPTION_ARG_FILENAME, &core, "Report a core file, plain or compressed",
         "FILE"},
        {"text", 0, 0, G_OPTION_ARG_NONE, &text, "Print the text that an agent is given", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Print JSON (the default)", NULL},
        REPORT_OPTION_ENTRIES(shared),
        {"directory", 0, 0, G_OPTION_ARG_FILENAME, &directory,
         "Find the crash in the journals gathered in this folder", "JOURNALS"},
        G_OPTION_ENTRY_NULL,
    };
    if (!call_parse(call, options, 0, 0, error))
        return EXIT_FAILURE;
    if (text && json) {
        fail(error, PULSAR_ERROR_USAGE, "give --text or --json, not both");
        return EXIT_FAILURE;
    }
    if ((shared.deep || shared.debuginfod) && !crash && !core) {
        fail(error, PULSAR_ERROR_USAGE, "--deep and --debuginfod need --crash or --core");
        return EXIT_FAILURE;
    }

    ReportRequest request = {.crash = crash, .core = core, .directory = directory};
    g_autoptr(SafeDoc) doc =
        report_options_apply(&shared, &request, error) ? answer_report(&request, error) : NULL;
    if (!doc)
        return EXIT_FAILURE;
    output_doc(doc, text ? report_render : NULL);
    return EXIT_SUCCESS;
}

static void complete(const char *option)
{
    if (g_strcmp0(option, "crash") == 0)
        complete_crash();
}

const Command report_command = {
    .name = "report",
    .summary = "Explain a crash, or describe this machine",
    .details = "Secrets and personal details are replaced by placeholders. The report never holds\n"
               "the core or the environment. Without --crash or --core it is the machine's report.",
    .example = "pulsar report --crash latest --text",
    .run = run,
    .complete = complete,
};
