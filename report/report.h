#pragma once

/* A report: collected raw, redacted whole, then rendered. */

#include "base/check.h"
#include "redact/redactor.h"
#include "report/journal/journal.h"

#define REPORT_DEFAULT_LINES 40
#define REPORT_MOST_LINES 10000

typedef struct {
    const char *crash;     /* a PID, "latest" or a program */
    const char *core;      /* or a core file; with neither, the machine's report */
    const char *directory; /* gathered journals to find the crash in, or NULL */
    int lines;             /* of log, at most */
    bool deep;
    bool debuginfod;
    const Check *const *checks;
} ReportRequest;

SafeDoc *report_build(const ReportRequest *request, const Settings *settings, GError **error);

/* How much of what a program wrote to standard error a report can know. */
typedef enum {
    OUTPUT_IF_LOGGED,
    OUTPUT_WHOLE,
    OUTPUT_ON_TERMINAL, /* none, though `catch` ran it */
} Output;

/* What was found of one crash, raw. */
typedef struct {
    const Crash *crash;
    Journal *journal;       /* that it came from, or NULL */
    const json_t *recorded; /* by systemd, or NULL */
    json_t *evidence;       /* the unwinder's; NULL where it failed */
    const GError *failure;  /* why it did */
    json_t *lines;          /* of its output, or NULL */
    Output output;
} Findings;

/* How many lines to find for @request: last words are taken from among them. */
size_t report_lines_to_read(const ReportRequest *request, const json_t *evidence);

/* The report of a crash that was found some other way. */
SafeDoc *report_from_findings(const Findings *findings, const ReportRequest *request,
                              const Settings *settings, GError **error);

/* The text form: byte for byte what an agent is given. */
void report_render(GString *out, const json_t *tree);
