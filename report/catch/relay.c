#include "report/catch/relay.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <syslog.h>
#include <unistd.h>

#include "base/file.h"
#include "base/format.h"

#define CHUNK_BYTES 65536
#define KEPT_BYTES ((size_t)1 << 20)

typedef struct {
    int64_t time;
    size_t size;
    char bytes[];
} Chunk;

struct Relay {
    int output; /* the pipe's ends */
    int input;
    int stop;
    bool silent;
    GThread *thread;

    GMutex lock; /* over reading, and the members below */
    bool ended;
    GQueue chunks;
    size_t kept;
    bool starts_mid_line;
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

static void remember(Relay *relay, const char *bytes, size_t size)
{
    Chunk *chunk = g_malloc(sizeof *chunk + size);
    *chunk = (Chunk){g_get_real_time(), size};
    memcpy(chunk->bytes, bytes, size);
    g_queue_push_tail(&relay->chunks, chunk);
    for (relay->kept += size; relay->kept > KEPT_BYTES;) {
        g_autofree Chunk *oldest = g_queue_pop_head(&relay->chunks);
        relay->kept -= oldest->size;
        relay->starts_mid_line = oldest->bytes[oldest->size - 1] != '\n';
    }
}

/* Returns how much it moved. */
static ssize_t pass_chunk(Relay *relay)
{
    char bytes[CHUNK_BYTES];
    ssize_t size = relay->ended ? -1 : read(relay->output, bytes, sizeof bytes);
    if (size > 0)
        remember(relay, bytes, (size_t)size);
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

static void add_line(json_t *lines, GString *text, int64_t written, int64_t time)
{
    g_autoptr(json_t) message = json_stringn_nocheck(text->str, text->len);
    g_string_truncate(text, 0);
    json_t *previous = json_array_get(lines, json_array_size(lines) - 1);
    if (json_equal(json_object_get(previous, "message"), message)) {
        json_set_int(previous, "repeats", json_get_int(previous, "repeats") + 1);
        return;
    }
    g_autofree char *spelled = format_time(written);
    json_array_append_new(lines, json_pack("{s:s?, s:I, s:i, s:s, s:O, s:i}", "time", spelled,
                                           "offset_ms", (json_int_t)MIN((written - time) / 1000, 0),
                                           "priority", LOG_INFO, "source", "program", "message",
                                           message, "repeats", 1));
}

json_t *relay_take_lines(Relay *relay, int64_t time, size_t most)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&relay->lock);
    pass_waiting(relay);

    json_t *lines = json_array();
    g_autoptr(GString) text = g_string_new(NULL);
    /* Half a line may be half a secret, without the label that gives it away. */
    bool skipping = relay->starts_mid_line;
    for (Chunk *chunk = NULL; (chunk = g_queue_pop_head(&relay->chunks)); g_free(chunk)) {
        for (size_t i = 0; i < chunk->size; i++) {
            char byte = chunk->bytes[i];
            bool ends_line = byte == '\n' || byte == '\0';
            if (!ends_line && !skipping)
                g_string_append_c(text, byte);
            bool ends_all = i + 1 == chunk->size && g_queue_is_empty(&relay->chunks);
            if ((ends_line || ends_all) && text->len > 0)
                add_line(lines, text, chunk->time, time);
            if (json_array_size(lines) > most)
                json_array_remove(lines, 0);
            skipping = skipping && !ends_line;
        }
    }
    relay->kept = 0;
    relay->starts_mid_line = false;
    return lines;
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
    g_queue_clear_full(&relay->chunks, g_free);
    g_mutex_clear(&relay->lock);
    g_free(relay);
}
