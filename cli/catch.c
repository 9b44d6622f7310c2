#include <stdio.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/report.h"
#include "report/catch/catch.h"

static void print_report(const SafeDoc *report, void *data)
{
    const gboolean *json = data;
    g_autoptr(SafeText) text =
        *json ? safe_doc_json(report) : safe_doc_render(report, report_render);
    (void)fprintf(stderr, "\n%s", safe_text_peek(text));
}

static int run(Call *call, GError **error)
{
    gboolean json = false;
    g_auto(ReportOptions) shared = {0};
    const GOptionEntry options[] = {
        {"json", 0, 0, G_OPTION_ARG_NONE, &json, "Report as JSON", NULL},
        REPORT_OPTION_ENTRIES(shared),
        G_OPTION_ENTRY_NULL,
    };
    ReportRequest request = {0};
    if (!call_parse(call, options, 1, CALL_ANY_NUMBER, error) ||
        !report_options_apply(&shared, &request, error))
        return EXIT_FAILURE;

    /* A bad pattern must show now, not when a rare crash has come and gone. */
    g_autoptr(Settings) settings = report_prepare(&request, error);
    g_autoptr(Redactor) redactor = settings ? redactor_new(settings, error) : NULL;
    if (!redactor)
        return EXIT_FAILURE;
    return catch_run(call_operands(call), &request, settings,
                     &(CatchHandlers){print_report, output_error, &json});
}

const Command catch_command = {
    .name = "catch",
    .arguments = "-- COMMAND...",
    .summary = "Run a command, and explain its crash on standard error",
    .details = "It needs no systemd and no core file, and also sees crashes of the processes that\n"
               "the command starts. The exit status is the command's, or 128 plus its signal.",
    .example = "pulsar catch -- make check",
    .run = run,
    .wraps_program = true,
};
