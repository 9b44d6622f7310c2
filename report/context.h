#pragma once

/* What this machine knows around a crash. All of it is raw. */

#include "report/report.h"

/* Adds `package`, `modules` and `changes` to @draft, which already has its stack. Changes are
 * those shortly before @first_seen. */
void context_add_packages(json_t *draft, const Findings *findings, int64_t first_seen);

/* How to get debug symbols for the module mapped from @path, if a package has them; else NULL. */
char *context_debug_remedy(const Findings *findings, const char *path);

/* {NAME: value} for the few variables that bear on crashes and never hold secrets. */
json_t *context_environment(const Crash *crash);

/* The name that process @pid had at the time of the crash, or NULL. */
char *context_process_name(const Findings *findings, pid_t pid);
