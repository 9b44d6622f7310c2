#pragma once

/* Runs a command and reports its crashes, with no systemd and no core. */

#include "report/report.h"

typedef struct {
    void (*report)(const SafeDoc *report, void *data);
    void (*warn)(const char *format, ...) G_GNUC_PRINTF(1, 2);
    void *data;
    bool keep_output; /* for the report alone: do not pass it on */
} CatchHandlers;

/* Returns the command's exit status as a shell would give it: 128 plus the signal that ended it,
 * 127 if it was not found and 126 if it could not run. Processes that it starts are watched too. */
int catch_run(char **argv, const ReportRequest *request, const Settings *settings,
              const CatchHandlers *handlers);
