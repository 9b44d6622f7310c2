#pragma once

/* A terminal of the sandbox's own. Given the user's, a process that left its session could read
 * what is typed there while its job is stopped or in the background. */

#include <poll.h>
#include <termios.h>

#include "base/file.h"

#define PTY_POLLS 2

typedef struct {
    char bytes[4096];
    size_t start;
    size_t end;
} PtyBuffer;

typedef struct {
    Fd outer; /* the user's; all three are -1 if there is none, or it has hung up */
    Fd master;
    Fd inner;
    bool attached; /* the user's is raw, and its keys go inside */
    bool ever_attached;
    struct termios usual;
    PtyBuffer keys;
    PtyBuffer screen;
} Pty;

Pty *pty_new(GError **error);
/* Shows what is left, and detaches. */
void pty_free(Pty *pty);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Pty, pty_free)

/* What the sandbox gets for @fd: its own terminal if that is the user's, else @fd. */
Fd pty_stand_in(const Pty *pty, Fd fd);

/* False if this process is not in the foreground. */
bool pty_attach(Pty *pty);
/* Shows what was written so far, and gives the user's terminal back as it was. */
void pty_detach(Pty *pty);

void pty_copy_size(const Pty *pty);

/* Whether a line was typed that nobody reads. A pager takes single keys, so it does not count. */
bool pty_has_unread_line(const Pty *pty);

/* Fills @polls with what to wait for; and moves the bytes that are ready. */
void pty_prepare(const Pty *pty, struct pollfd polls[PTY_POLLS]);
void pty_relay(Pty *pty, const struct pollfd polls[PTY_POLLS]);
