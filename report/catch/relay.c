#include "report/catch/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "report/catch/transcript.h"

#define CHUNK_BYTES 65536

struct Relay {
    int output; /* the pipe's ends */
    int input;
    int stop;
    bool silent;
    GThread *thread;

    GMutex lock; /* over reading, and the members below */
    bool ended;
    Transcript transcript;
};

Relay *relay_new(bool silent, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return NULL;
    Relay *relay = g_new0(Relay, 1);
    relay->silent = silent;
    relay->output = ends[0];
    relay->input = ends[1];
    relay->stop = eventfd(0, EFD_CLOEXEC);
    (void)g_unix_set_fd_nonblocking(relay->output, true, NULL);
    return relay;
}

static void close_end(int *fd)
{
    if (*fd >= 0)
        fd_close(*fd);
    *fd = -1;
}

int relay_input(const Relay *relay)
{
    return relay->input;
}

static bool write_on(const char *bytes, size_t size)
{
    while (size > 0) {
        ssize_t written = write(STDERR_FILENO, bytes, size);
        if (written < 0 && errno != EAGAIN && errno != EINTR)
            return errno != EPIPE;
        if (written < 0) {
            (void)poll(&(struct pollfd){STDERR_FILENO, POLLOUT}, 1, -1);
            continue;
        }
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

/* Returns how much it moved. */
static ssize_t pass_chunk(Relay *relay)
{
    char bytes[CHUNK_BYTES];
    ssize_t size = relay->ended ? -1 : read(relay->output, bytes, sizeof bytes);
    if (size > 0)
        transcript_add(&relay->transcript, bytes, (size_t)size);
    if (size == 0 || (size > 0 && !relay->silent && !write_on(bytes, (size_t)size)))
        relay->ended = true;
    return size;
}

/* Only what is there now: another process may never stop writing. */
static void pass_waiting(Relay *relay)
{
    int waiting = 0;
    (void)ioctl(relay->output, FIONREAD, &waiting);
    for (ssize_t size = 0; waiting >= 0 && (size = pass_chunk(relay)) > 0;)
        waiting -= (int)size;
}

static void *pass_on(void *data)
{
    Relay *relay = data;
    struct pollfd sources[] = {{relay->output, POLLIN}, {relay->stop, POLLIN}};
    while (poll(sources, G_N_ELEMENTS(sources), -1) < 0 || !sources[1].revents) {
        g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&relay->lock);
        (void)pass_chunk(relay);
        if (relay->ended) {
            /* Where our reader has gone, the command must find that its own has. */
            close_end(&relay->output);
            break;
        }
    }
    return NULL;
}

void relay_start(Relay *relay)
{
    close_end(&relay->input);
    relay->thread = g_thread_new("relay", pass_on, relay);
}

json_t *relay_take_lines(Relay *relay, int64_t time, size_t most)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&relay->lock);
    pass_waiting(relay);
    return transcript_take_lines(&relay->transcript, time, most);
}

void relay_free(Relay *relay)
{
    if (relay->thread) {
        (void)eventfd_write(relay->stop, 1);
        g_thread_join(relay->thread);
        pass_waiting(relay);
    }
    if (relay->thread && !relay->ended) {
        (void)g_unix_set_fd_nonblocking(relay->output, false, NULL);
        (void)g_spawn_async_with_fds("/", (char *[]){"cat", NULL}, NULL, G_SPAWN_SEARCH_PATH, NULL,
                                     NULL, NULL, relay->output, STDERR_FILENO, -1, NULL);
    }
    close_end(&relay->output);
    close_end(&relay->input);
    close_end(&relay->stop);
    transcript_clear(&relay->transcript);
    g_mutex_clear(&relay->lock);
    g_free(relay);
}
