#pragma once

/* The redacted answers of the commands that MCP also serves, so that both run the same code. Each
 * is defined in its command's file, prints nothing, and keeps nothing between calls. */

#include "base/check.h"
#include "redact/safe.h"
#include "report/journal/crash-list.h"
#include "report/report.h"

/* `pulsar report`. It fills in the checks of @request. */
SafeDoc *answer_report(const ReportRequest *request, GError **error);

/* `pulsar doctor`: the checks named in @ids, or all if that is NULL or empty. */
SafeDoc *answer_doctor(const char *const *ids, GError **error);

SafeDoc *answer_crashes(const CrashListRequest *request, GError **error);
SafeDoc *answer_status(GError **error);
SafeDoc *answer_manifest(GError **error);
SafeDoc *answer_update_check(GError **error);
SafeDoc *answer_agent_status(GError **error);

/* The check lists of all folders in the order of the chain, ended by NULL. */
extern const Check *const all_checks[];

/* The first of them: all that can be run while the settings are broken. */
extern const Check settings_checks[];
