#include "report/report.h"

#include "base/error.h"
#include "config.h"
#include "report/draft.h"
#include "report/journal/recorded.h"
#include "report/last-words.h"
#include "report/unwind/client.h"
#include "system/machine.h"

#define SCHEMA 1

static json_t *report_new(void)
{
    return json_pack("{s:{s:i, s:s, s:{}}}", "report", "schema", SCHEMA, "tool",
                     "pulsar " PULSAR_VERSION, "redactions");
}

size_t report_lines_to_read(const ReportRequest *request, const json_t *evidence)
{
    return (size_t)request->lines + last_words_reach(evidence);
}

SafeDoc *report_from_findings(const Findings *findings, const ReportRequest *request,
                              const Settings *settings, GError **error)
{
    const Crash *crash = findings->crash;
    g_autoptr(Redactor) redactor = redactor_new(settings, error);
    if (!redactor)
        return NULL;
    redactor_learn_process(redactor, (const char *const *)crash->environment,
                           (const char *const *)crash->arguments);
    redactor_learn_machine(redactor, crash->hostname, crash->machine_id);

    g_autoptr(json_t) report = report_new();
    json_object_set_new(report, "crash", draft_crash(findings, (size_t)request->lines));
    if (!crash->foreign)
        machine_collect_brief(report, request->checks, settings);
    return redact_document(redactor, report);
}

static SafeDoc *report_journal_crash(const ReportRequest *request, const Settings *settings,
                                     GError **error)
{
    g_autoptr(Journal) journal = journal_open(request->directory, error);
    g_autoptr(Crash) crash = journal ? journal_find_crash(journal, request->crash, error) : NULL;
    if (!crash)
        return NULL;

    g_autoptr(json_t) recorded = recorded_parse(crash);
    const UnwindRequest wanted = {
        .crash = crash,
        .recorded = recorded,
        .deep = request->deep,
        .debuginfod = request->debuginfod,
    };
    g_autoptr(GError) failure = NULL;
    g_autoptr(json_t) evidence = unwind(&wanted, &failure);
    g_autoptr(json_t) lines =
        journal_process_lines(journal, crash, report_lines_to_read(request, evidence));

    const Findings findings = {crash, journal, recorded, evidence, failure, lines};
    return report_from_findings(&findings, request, settings, error);
}

static void describe_crash(Crash *crash, const json_t *evidence)
{
    const json_t *process = json_object_get(evidence, "process");
    crash->pid = (pid_t)json_get_int(process, "pid");
    crash->uid = (uid_t)json_get_int(process, "uid");
    crash->time = json_get_int(process, "time");
    crash->signal = (int)json_get_int(json_object_get(evidence, "signal"), "number");
    crash->comm = g_strdup(json_get_text(process, "comm"));
    crash->executable = g_strdup(json_get_text(process, "executable"));
    crash->arguments = json_to_strv(json_object_get(process, "arguments"));
    crash->environment = json_to_strv(json_object_get(process, "environment"));
}

static SafeDoc *report_core_file(const ReportRequest *request, const Settings *settings,
                                 GError **error)
{
    g_autoptr(Crash) crash = crash_new();
    crash->core_path = g_strdup(request->core);
    const UnwindRequest wanted = {
        .crash = crash,
        .describe = true,
        .deep = request->deep,
        .debuginfod = request->debuginfod,
    };
    g_autoptr(json_t) evidence = unwind(&wanted, error);
    if (!evidence)
        return NULL;
    describe_crash(crash, evidence);
    return report_from_findings(&(Findings){.crash = crash, .evidence = evidence}, request,
                                settings, error);
}

static SafeDoc *report_machine(const ReportRequest *request, const Settings *settings,
                               GError **error)
{
    g_autoptr(Redactor) redactor = redactor_new(settings, error);
    if (!redactor)
        return NULL;
    g_autoptr(json_t) report = report_new();
    machine_collect(report, request->checks, settings, request->lines);
    return redact_document(redactor, report);
}

SafeDoc *report_build(const ReportRequest *request, const Settings *settings, GError **error)
{
    if (request->crash && request->core) {
        fail(error, PULSAR_ERROR_USAGE, "give --crash or --core, not both");
        return NULL;
    }
    if (request->directory && !request->crash) {
        fail(error, PULSAR_ERROR_USAGE, "--directory needs --crash, to say which crash in it");
        return NULL;
    }
    if (request->crash)
        return report_journal_crash(request, settings, error);
    if (request->core)
        return report_core_file(request, settings, error);
    return report_machine(request, settings, error);
}
