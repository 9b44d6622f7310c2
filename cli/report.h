#pragma once

/* What the commands that build a crash report share. */

#include "cli/command.h"
#include "report/report.h"

typedef struct {
    char *lines;
    gboolean deep;
    gboolean debuginfod;
} ReportOptions;

// clang-format off
#define REPORT_OPTION_ENTRIES(options) \
    {"lines", 0, 0, G_OPTION_ARG_FILENAME, &(options).lines, \
     "Include up to N log lines (default " G_STRINGIFY(REPORT_DEFAULT_LINES) ")", "N"}, \
    {"deep", 0, 0, G_OPTION_ARG_NONE, &(options).deep, \
     "Add scalar arguments and source lines of the program's own top frames", NULL}, \
    {"debuginfod", 0, 0, G_OPTION_ARG_NONE, &(options).debuginfod, \
     "Download missing debug symbols from the servers in DEBUGINFOD_URLS", NULL}
// clang-format on

void report_options_clear(ReportOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportOptions, report_options_clear)

bool report_options_apply(const ReportOptions *options, ReportRequest *request, GError **error);

/* Loads the settings, and adds to @request what they turn on and the doctor's checks. */
Settings *report_prepare(ReportRequest *request, GError **error);
