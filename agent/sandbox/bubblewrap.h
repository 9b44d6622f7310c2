#pragma once

/* A running bubblewrap, with a command inside it. */

#include "agent/sandbox/sandbox.h"
#include "base/file.h"

typedef struct {
    pid_t pid;
    pid_t command; /* as the host sees it; it leads a process group */
    Fd wire;       /* see init/wire.h */
    Fd listener;   /* on the forwarded port inside, or -1 */
} Bubblewrap;

/* Builds @sandbox, and returns when @argv is about to run in @folder. An error names the fix. */
Bubblewrap *bubblewrap_start(const Sandbox *sandbox, char **argv, const char *folder,
                             GError **error);

/* Lets the command run. */
void bubblewrap_release(const Bubblewrap *bubblewrap);

/* Waits until no process is left inside, and returns the command's status as a shell would. A
 * command that was not released never runs. */
int bubblewrap_finish(Bubblewrap *bubblewrap);
