#pragma once

/* Job control for the command in a sandbox. It has a session and a terminal of its own, so
 * Pulsar does for it what a shell does for a job. */

#include <signal.h>

#include "agent/sandbox/bubblewrap.h"

/* Holds back the signals that job_run() passes on, so that none cuts a session's end short. */
void job_block_signals(sigset_t *usual);

/* Releases the command and serves it until it ends. Finishes @bubblewrap and returns the status. */
int job_run(Bubblewrap *bubblewrap);
