#pragma once

/* A program that the gate runs on the host. It has no terminal, and ends with the gate. */

#include "base/file.h"

typedef struct {
    const char *const *argv;
    char **environment;
    const char *folder; /* NULL for "/" */
    const char *text;   /* its input, or else... */
    Fd input;           /* ...this, or else (0) none */
    Fd output;          /* 0 to keep it for task_output() */
    Fd complaints;      /* 0 to keep them for task_complaints() */
    Fd extra;           /* becomes TASK_EXTRA_FD, unless 0 */
} TaskOptions;

#define TASK_EXTRA_FD 3

typedef struct Task Task;

Task *task_start(const TaskOptions *options, GError **error);

/* Ends it, with its children, if it still runs. */
void task_free(Task *task);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Task, task_free)

/* Readable once it has exited. */
Fd task_exit_fd(const Task *task);

bool task_has_exited(const Task *task);

/* Its exit status, or 128 + a signal. It is ended if @client, which may be -1, hangs up first. */
int task_wait(Task *task, Fd client);

/* Never NULL. */
char *task_output(const Task *task);
char *task_complaints(const Task *task);

/* Waits for @task, which may be NULL with @error set, and returns its output. If it fails, its
 * complaints are the error. */
char *task_finish(Task *task, Fd client, GError **error);

/* Starts and finishes one. */
char *task_run(const TaskOptions *options, Fd client, GError **error);

/* A file in memory that holds @text and is read from its start. */
Fd task_memory_file(const char *text);
