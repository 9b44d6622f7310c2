#include "agent/sandbox/forward.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

/* More wait in the listener's queue. */
#define MOST_CONNECTIONS 64
#define MOST_ENDS ((size_t)2 * MOST_CONNECTIONS)

/* One socket of a connection. The other is at index ^ 1. */
typedef struct {
    Fd fd;
    bool drained;
    size_t start, end; /* what was read from it and is not yet sent on */
    char bytes[16384];
} End;

struct Forward {
    Fd listener;
    uint16_t port;
    GThread *thread;
    size_t count;
    End ends[MOST_ENDS];
};

static void connect_one(Forward *forward)
{
    const struct sockaddr_in host = {AF_INET, htons(forward->port), {htonl(INADDR_LOOPBACK)}};
    g_auto(Fd) inner = accept4(forward->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    g_auto(Fd) outer = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (inner < 0 || outer < 0 ||
        (connect(outer, (const struct sockaddr *)&host, sizeof host) < 0 && errno != EINPROGRESS))
        return;
    const Fd pair[] = {g_steal_fd(&inner), g_steal_fd(&outer)};
    for (size_t i = 0; i < G_N_ELEMENTS(pair); i++) {
        (void)setsockopt(pair[i], IPPROTO_TCP, TCP_NODELAY, &(int){true}, sizeof(int));
        forward->ends[forward->count++] = (End){.fd = pair[i]};
    }
}

/* False if the connection is broken. */
static bool pump(End *from, const End *to)
{
    if (from->start == from->end && !from->drained) {
        ssize_t count = recv(from->fd, from->bytes, sizeof from->bytes, 0);
        if (count < 0)
            return errno == EAGAIN;
        from->start = 0;
        from->end = (size_t)count;
        from->drained = count == 0;
        if (from->drained)
            (void)shutdown(to->fd, SHUT_WR);
    }
    if (from->start == from->end)
        return true;
    ssize_t count = send(to->fd, from->bytes + from->start, from->end - from->start, MSG_NOSIGNAL);
    from->start += (size_t)MAX(count, 0);
    return count >= 0 || errno == EAGAIN;
}

static void drop(Forward *forward, size_t first)
{
    fd_close(forward->ends[first].fd);
    fd_close(forward->ends[first + 1].fd);
    forward->count -= 2;
    memmove(&forward->ends[first], &forward->ends[forward->count], 2 * sizeof(End));
}

static struct pollfd interest(const End *end, const End *other)
{
    int events = (end->start == end->end && !end->drained ? POLLIN : 0) |
                 (other->start < other->end ? POLLOUT : 0);
    return (struct pollfd){events ? end->fd : -1, (short)events};
}

static void *serve(void *data)
{
    Forward *forward = data;
    for (;;) {
        struct pollfd waits[MOST_ENDS + 1];
        size_t count = forward->count;
        for (size_t i = 0; i < count; i++)
            waits[i] = interest(&forward->ends[i], &forward->ends[i ^ 1]);
        waits[count] = (struct pollfd){forward->listener, count < MOST_ENDS ? POLLIN : 0};
        if (TEMP_FAILURE_RETRY(poll(waits, count + 1, -1)) < 0 || (waits[count].revents & POLLHUP))
            return NULL;

        for (size_t i = count; i > 0; i -= 2) {
            End *pair = &forward->ends[i - 2];
            if ((waits[i - 2].revents || waits[i - 1].revents) &&
                (!pump(&pair[0], &pair[1]) || !pump(&pair[1], &pair[0]) ||
                 (pair[0].drained && pair[1].drained)))
                drop(forward, i - 2);
        }
        if (waits[count].revents)
            connect_one(forward);
    }
}

Forward *forward_start(Fd listener, uint16_t port)
{
    Forward *forward = g_new0(Forward, 1);
    forward->listener = listener;
    forward->port = port;
    forward->thread = g_thread_new("forward", serve, forward);
    return forward;
}

void forward_stop(Forward *forward)
{
    (void)shutdown(forward->listener, SHUT_RDWR);
    g_thread_join(forward->thread);
    while (forward->count)
        drop(forward, 0);
    fd_close(forward->listener);
    g_free(forward);
}
