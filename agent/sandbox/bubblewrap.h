#pragma once

/* A running bubblewrap, with a command inside it. */

#include "agent/sandbox/init/wire.h"
#include "agent/sandbox/pty.h"
#include "agent/sandbox/sandbox.h"
#include "base/file.h"

typedef struct {
    pid_t pid;
    pid_t command; /* as the host sees it; it leads a process group */
    Fd wire;       /* see init/wire.h */
    Fd listener;   /* on the forwarded port inside, or -1 */
    Pty *pty;
} Bubblewrap;

/* Builds @sandbox, and returns when @argv is about to run in @folder. An error names the fix. */
Bubblewrap *bubblewrap_start(const Sandbox *sandbox, char **argv, const char *folder,
                             GError **error);

/* Lets the command run, or answers its stop. */
void bubblewrap_order(const Bubblewrap *bubblewrap, WireOrder order);

/* Waits until no process is left inside, and returns the command's status as a shell would. A
 * command that got no order never runs. */
int bubblewrap_finish(Bubblewrap *bubblewrap);
