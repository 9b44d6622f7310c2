#pragma once

/* What is known of a crash before its core is opened. Every string is raw, hostile text, and is
 * NULL where the source did not give it. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    pid_t pid;
    uid_t uid;
    int signal;
    int64_t time; /* microseconds since the epoch */

    char *comm;
    char *executable;
    char **arguments;   /* unquoted */
    char **environment; /* NAME=value, unescaped */
    char *directory;    /* the working directory */
    char *unit;         /* the user unit, else the system unit */
    char *cgroup;
    char *hostname;

    /* The text of the files in /proc/PID at the time. */
    char *maps;
    char *status;
    char *limits;
    char *mountinfo;

    /* Only from a journal entry. */
    char *boot_id; /* 32 hex digits, as machine_id */
    char *machine_id;
    char *cursor;
    int64_t logged;  /* when the entry was written */
    bool foreign;    /* from another machine: this one's files and packages say nothing of it */
    char *message;   /* with the stacks that systemd recorded */
    char *packages;  /* the modules' ELF package notes, as JSON */
    char *core_path; /* confined to the coredump folder */
    bool core_truncated;
    const char *no_core; /* without a core_path, why; Pulsar's own words, as is the remedy */
    const char *no_core_remedy;
    pid_t tid; /* from systemd 261 */
    char *thread_name;
} Crash;

Crash *crash_new(void);
void crash_free(Crash *crash);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Crash, crash_free)

/* The value of a variable in the crashed process's environment, or NULL. */
const char *crash_getenv(const Crash *crash, const char *name);

/* The last number on the line @name of its /proc status, such as "PPid"; 0 if there is none. */
int64_t crash_status_number(const Crash *crash, const char *name);
