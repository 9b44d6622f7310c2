#pragma once

/* Crashes and log lines, through sd-journal. An entry counts only if journald itself says that it
 * came from the crashed user or from root. */

#include "base/check.h"
#include "report/crash.h"

typedef struct Journal Journal;

/* This machine's journal, or with @directory the journals gathered there. Where this user's
 * crashes could not be seen in it, that is an error with the remedy, never an empty journal. */
Journal *journal_open(const char *directory, GError **error);
void journal_free(Journal *journal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Journal, journal_free)

/* The latest crash that @wanted names: a PID, "latest" or a program. Only root and readers of
 * gathered journals get other users' crashes. A malformed PID is PULSAR_ERROR_USAGE. */
Crash *journal_find_crash(Journal *journal, const char *wanted, GError **error);

/* The last @most lines logged by the crashed process (same boot, PID and lifetime), and what its
 * service manager said of its unit then, oldest first. Whole lines, raw:
 * [{time, offset_ms (from the crash), priority, source: "program"|"systemd", message, repeats}]
 * repeats is how many equal lines in a row it stands for: 1 or more. */
json_t *journal_process_lines(Journal *journal, const Crash *crash, size_t most);

/* The kernel's GPU, out-of-memory, SELinux and seccomp lines near the crash, where readable, in
 * the same form with source "kernel". */
json_t *journal_kernel_lines(Journal *journal, const Crash *crash);

/* The name under which process @pid logged near the time of @crash, raw; NULL if it did not. */
char *journal_process_name(Journal *journal, const Crash *crash, pid_t pid);

/* For the watcher: follows this user's crashes of this boot, from after @cursor or else from the
 * start. */
bool journal_follow(Journal *journal, const char *cursor, GError **error);

/* The next of them, through rotation. NULL once there is none for now. */
Crash *journal_next_crash(Journal *journal);

/* What to poll for input then. It holds until the next call of journal_next_crash(). */
int journal_descriptor(Journal *journal);

extern const Check journal_checks[];
