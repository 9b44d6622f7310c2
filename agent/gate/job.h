#pragma once

/* A program that the gate runs on the host. It has no terminal, and ends with the gate. */

#include "base/file.h"

typedef struct {
    const char *const *argv;
    char **environment;
    const char *folder; /* NULL for "/" */
    const char *text;   /* its input, or else... */
    Fd input;           /* ...this, or else (0) none */
    Fd output;          /* 0 to keep it for job_output() */
    Fd complaints;      /* 0 to keep them for job_complaints() */
    Fd extra;           /* becomes JOB_EXTRA_FD, unless 0 */
} JobOptions;

#define JOB_EXTRA_FD 3

typedef struct Job Job;

Job *job_start(const JobOptions *options, GError **error);

/* Ends it, with its children, if it still runs. */
void job_free(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_free)

/* Readable once it has exited. */
Fd job_exit_fd(const Job *job);

/* Its exit status, or 128 + a signal. It is ended if @client, which may be -1, hangs up first. */
int job_wait(Job *job, Fd client);

/* Never NULL. */
char *job_output(const Job *job);
char *job_complaints(const Job *job);

/* Waits for @job, which may be NULL with @error set, and returns its output. If it fails, its
 * complaints are the error. */
char *job_finish(Job *job, Fd client, GError **error);

/* Starts and finishes one. */
char *job_run(const JobOptions *options, Fd client, GError **error);

/* A file in memory that holds @text and is read from its start. */
Fd job_memory_file(const char *text);
