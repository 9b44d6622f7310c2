#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <syslog.h>
#include <systemd/sd-journal.h>

#include "base/file.h"
#include "base/paths.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/report.h"
#include "report/catch/catch.h"
#include "system/core-pattern.h"

#define ENTRY_PATIENCE_MS 20000

static void limit_cores(bool wanted)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CORE, &limit) == 0) {
        limit.rlim_cur = wanted ? limit.rlim_max : 0;
        (void)setrlimit(RLIMIT_CORE, &limit);
    }
}

static bool wait_for_entry(Journal *journal, pid_t pid, GError **error)
{
    int64_t deadline = g_get_monotonic_time() / 1000 + ENTRY_PATIENCE_MS;
    for (;;) {
        g_autoptr(Crash) crash = journal_next_crash(journal);
        if (crash && crash->pid == pid)
            return true;
        int left = (int)(deadline - g_get_monotonic_time() / 1000);
        if (!crash && (left <= 0 ||
                       poll(&(struct pollfd){journal_descriptor(journal), POLLIN}, 1, left) == 0))
            return fail(error, PULSAR_ERROR_NOT_FOUND,
                        "systemd-coredump did not record the crash; 'pulsar doctor' may say why");
    }
}

/* Crashes the sample as any program would crash, and returns its PID once the journal has it. */
static char *crash_into_journal(char **argv, GError **error)
{
    g_autoptr(Journal) journal =
        core_pattern_reaches_systemd(error) ? journal_open(NULL, error) : NULL;
    if (!journal || !journal_follow(journal, NULL, error))
        return NULL;
    for (Crash *earlier = NULL; (earlier = journal_next_crash(journal));)
        crash_free(earlier);

    int opened = sd_journal_stream_fd("pulsar-demo", LOG_INFO, false);
    if (opened < 0) {
        fail_errno(error, opened, "cannot write to the journal");
        return NULL;
    }
    g_auto(Fd) log = opened;
    pid_t pid = 0;
    limit_cores(true);
    if (!g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &pid, -1,
                                log, log, error))
        return NULL;
    (void)waitpid(pid, NULL, 0);
    return wait_for_entry(journal, pid, error) ? g_strdup_printf("%d", pid) : NULL;
}

static void print_report(const SafeDoc *report, void *data)
{
    bool *printed = data;
    output_doc(report, report_render);
    *printed = true;
}

static bool show_caught(char **argv, const ReportRequest *request, const Settings *settings,
                        GError **error)
{
    bool printed = false;
    limit_cores(false);
    (void)catch_run(argv, request, settings,
                    &(CatchHandlers){print_report, output_error, &printed, .keep_output = true});
    return printed || fail(error, PULSAR_ERROR_FAILED, "the sample program gave no report");
}

static int run(Call *call, GError **error)
{
    ReportRequest request = {.lines = REPORT_DEFAULT_LINES};
    g_autoptr(Settings) settings =
        call_parse(call, NULL, 0, 0, error) ? report_prepare(&request, error) : NULL;
    if (!settings)
        return EXIT_FAILURE;

    g_autofree char *sample = paths_program(PROGRAM_SAMPLE);
    char *argv[] = {sample, "--token", "made-up-7Hq2vXk9", "--jobs", "3", NULL};
    g_autoptr(GError) unrecorded = NULL;
    g_autofree char *pid = crash_into_journal(argv, &unrecorded);
    if (!pid) {
        if (!show_caught(argv, &request, settings, error))
            return EXIT_FAILURE;
        output_line(
            "\nThat was a sample program's crash, as 'pulsar catch -- COMMAND' reports it.\n"
            "Other crashes raise no notification here yet:\n  %s\nAfter that, run 'pulsar setup'.",
            unrecorded->message);
        return EXIT_SUCCESS;
    }

    request.crash = pid;
    g_autoptr(SafeDoc) report = report_build(&request, settings, error);
    if (!report)
        return EXIT_FAILURE;
    output_doc(report, report_render);
    output_line("\nThat was a sample program's crash. Nothing was sent; to hand it to your agent,\n"
                "click the notification or run: pulsar agent ask --crash %s\n"
                "If no notification came, 'pulsar doctor crashes' says why.",
                pid);
    return EXIT_SUCCESS;
}

const Command demo_command = {
    .name = "demo",
    .summary = "Crash a sample program and explain it",
    .details = "Where systemd-coredump is running the crash goes through it, and the watcher\n"
               "announces it once a boot. Elsewhere it is caught as by 'pulsar catch'.",
    .example = "pulsar demo",
    .run = run,
};
