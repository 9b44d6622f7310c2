#include "agent/sandbox/pty.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"

#define OPEN_TERMINAL (O_RDWR | O_NOCTTY | O_CLOEXEC)
#define MOST_DRAINED 64 /* buffers: more than a terminal holds, yet an end if writing goes on */

Pty *pty_new(GError **error)
{
    g_autoptr(Pty) pty = g_new(Pty, 1);
    *pty = (Pty){open("/dev/tty", OPEN_TERMINAL | O_NONBLOCK), -1, -1};
    if (pty->outer < 0)
        return g_steal_pointer(&pty);

    pty->master = posix_openpt(OPEN_TERMINAL | O_NONBLOCK);
    if (pty->master < 0 || unlockpt(pty->master) < 0 ||
        (pty->inner = ioctl(pty->master, TIOCGPTPEER, OPEN_TERMINAL)) < 0) {
        fail_errno(error, errno, "cannot make a terminal");
        return NULL;
    }
    pty_copy_size(pty);
    return g_steal_pointer(&pty);
}

static void hang_up(Pty *pty)
{
    fd_close(g_steal_fd(&pty->outer));
    fd_close(g_steal_fd(&pty->master));
    fd_close(g_steal_fd(&pty->inner));
    pty->attached = false;
}

void pty_free(Pty *pty)
{
    pty_detach(pty);
    hang_up(pty);
    g_free(pty);
}

Fd pty_stand_in(const Pty *pty, Fd fd)
{
    return pty->inner >= 0 && tcgetsid(fd) == getsid(0) ? pty->inner : fd;
}

static bool is_in_foreground(const Pty *pty)
{
    return tcgetpgrp(pty->outer) == getpgrp();
}

bool pty_attach(Pty *pty)
{
    bool was_attached = pty->attached;
    pty->attached =
        is_in_foreground(pty) && (was_attached || tcgetattr(pty->outer, &pty->usual) == 0);
    if (!pty->attached)
        return false;
    if (!pty->ever_attached)
        (void)tcsetattr(pty->inner, TCSANOW, &pty->usual);
    pty->ever_attached = true;

    struct termios raw = pty->usual;
    cfmakeraw(&raw);
    raw.c_cflag = pty->usual.c_cflag;
    if (!isatty(STDOUT_FILENO)) /* the rest of a pipeline writes there too */
        raw.c_oflag = pty->usual.c_oflag;
    (void)tcsetattr(pty->outer, TCSANOW, &raw);
    pty_copy_size(pty);
    return true;
}

static bool is_empty(const PtyBuffer *buffer)
{
    return buffer->start == buffer->end;
}

/* False if a terminal has gone. */
static bool move(PtyBuffer *buffer, Fd from, Fd to)
{
    if (is_empty(buffer)) {
        ssize_t size = read(from, buffer->bytes, sizeof buffer->bytes);
        if (size <= 0)
            return size < 0 && errno == EAGAIN;
        buffer->start = 0;
        buffer->end = (size_t)size;
    }
    ssize_t size = write(to, buffer->bytes + buffer->start, buffer->end - buffer->start);
    buffer->start += (size_t)MAX(size, 0);
    return size >= 0 || errno == EAGAIN;
}

static void drain(Pty *pty)
{
    PtyBuffer *screen = &pty->screen;
    for (unsigned count = 0; count < MOST_DRAINED; count += is_empty(screen)) {
        if (!is_empty(screen))
            (void)poll(&(struct pollfd){pty->outer, POLLOUT}, 1, -1);
        else if (poll(&(struct pollfd){pty->master, POLLIN}, 1, 0) <= 0)
            return;
        if (!move(screen, pty->master, pty->outer))
            return;
    }
}

void pty_detach(Pty *pty)
{
    if (pty->master >= 0)
        drain(pty);
    if (pty->attached && is_in_foreground(pty))
        (void)tcsetattr(pty->outer, TCSANOW, &pty->usual);
    pty->attached = false;
}

void pty_copy_size(const Pty *pty)
{
    struct winsize size;
    if (ioctl(pty->outer, TIOCGWINSZ, &size) == 0)
        (void)ioctl(pty->master, TIOCSWINSZ, &size);
}

bool pty_has_unread_line(const Pty *pty)
{
    struct termios modes;
    return tcgetattr(pty->outer, &modes) == 0 && (modes.c_lflag & ICANON) &&
           is_in_foreground(pty) && poll(&(struct pollfd){pty->outer, POLLIN}, 1, 0) > 0;
}

static struct pollfd wait_for(const PtyBuffer *buffer, Fd from, Fd to)
{
    return is_empty(buffer) ? (struct pollfd){from, POLLIN} : (struct pollfd){to, POLLOUT};
}

void pty_prepare(const Pty *pty, struct pollfd polls[PTY_POLLS])
{
    polls[0] = wait_for(&pty->screen, pty->master, pty->outer);
    polls[1] = wait_for(&pty->keys, pty->attached ? pty->outer : -1, pty->master);
}

void pty_relay(Pty *pty, const struct pollfd polls[PTY_POLLS])
{
    if ((polls[0].revents && !move(&pty->screen, pty->master, pty->outer)) ||
        (polls[1].revents && !move(&pty->keys, pty->outer, pty->master)))
        hang_up(pty);
}
