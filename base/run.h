#pragma once

#include <glib.h>

/* Runs @argv (found on PATH, never through a shell) with no input, and returns what it printed.
 * It is killed after @timeout_ms. Where it does not exit 0 the error holds its last complaint,
 * unless the caller takes the exit status in @status. No such program: PULSAR_ERROR_NOT_FOUND. */
char *run_capture(const char *const *argv, int timeout_ms, int *status, GError **error);

/* A status from waitpid() as a shell gives it: the exit status, or 128 plus the signal. */
int run_shell_status(int wait_status);

/* The last line that a program wrote to the file @fd; empty if there is none. */
char *run_last_line(int fd);
