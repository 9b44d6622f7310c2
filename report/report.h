#pragma once

/* A report: collected raw, redacted whole, then rendered. */

#include "base/check.h"
#include "redact/redactor.h"
#include "report/crash.h"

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

/* The text form: byte for byte what an agent is given. */
void report_render(GString *out, const json_t *tree);
