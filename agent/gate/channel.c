#include "agent/gate/channel.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "agent/gate/gate.h"
#include "agent/gate/request.h"
#include "base/error.h"

#define ANSWER_LIMIT ((size_t)256 * 1024 * 1024)

static bool send_all(Fd channel, const void *bytes, size_t size)
{
    for (const char *at = bytes; size > 0;) {
        ssize_t count = TEMP_FAILURE_RETRY(send(channel, at, size, MSG_NOSIGNAL));
        if (count < 0)
            return false;
        at += count;
        size -= (size_t)count;
    }
    return true;
}

static bool receive_all(Fd channel, void *bytes, size_t size)
{
    for (char *at = bytes; size > 0;) {
        ssize_t count = TEMP_FAILURE_RETRY(read(channel, at, size));
        if (count <= 0)
            return false;
        at += count;
        size -= (size_t)count;
    }
    return true;
}

static bool fail_closed(GError **error)
{
    return fail(error, PULSAR_ERROR_FAILED, "the connection to the gate ended early");
}

bool channel_send(Fd channel, json_t *message, GError **error)
{
    g_autoptr(json_t) owned = message;
    g_autofree char *text = json_dumps(owned, JSON_COMPACT);
    if (!text)
        return fail(error, PULSAR_ERROR_INVALID, "the gate takes only UTF-8 text");
    uint32_t size = (uint32_t)strlen(text);
    return (send_all(channel, &size, sizeof size) && send_all(channel, text, size)) ||
           fail_closed(error);
}

json_t *channel_receive(Fd channel, size_t limit, GError **error)
{
    uint32_t size = 0;
    if (!receive_all(channel, &size, sizeof size)) {
        fail_closed(error);
        return NULL;
    }
    if (size > limit) {
        fail(error, PULSAR_ERROR_INVALID, "the request is larger than the limit of %zu KiB",
             limit / 1024);
        return NULL;
    }
    g_autofree char *text = g_malloc(size + 1);
    if (!receive_all(channel, text, size)) {
        fail_closed(error);
        return NULL;
    }
    g_autoptr(json_t) message = json_loadb(text, size, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(message)) {
        fail(error, PULSAR_ERROR_INVALID, "the request is not a JSON object");
        return NULL;
    }
    return g_steal_pointer(&message);
}

void channel_relay(Fd channel, int stream, const char *bytes, size_t size)
{
    g_autofree char *encoded = g_base64_encode((const guchar *)bytes, size);
    if (size > 0)
        (void)channel_send(channel, json_pack("{siss}", "stream", stream, "bytes", encoded), NULL);
}

void channel_say(Fd channel, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *line = g_strconcat("pulsar: ", text, "\n", NULL);
    channel_relay(channel, STDERR_FILENO, line, strlen(line));
}

bool channel_closed(Fd channel, int timeout_ms)
{
    struct pollfd hangup = {.fd = channel};
    return TEMP_FAILURE_RETRY(poll(&hangup, 1, timeout_ms)) != 0;
}

Fd channel_connect(GError **error)
{
    const struct sockaddr_un address = {AF_UNIX, GATE_SOCKET};
    g_auto(Fd) channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (channel >= 0 && connect(channel, (const struct sockaddr *)&address, sizeof address) == 0)
        return g_steal_fd(&channel);
    if (errno == ENOENT)
        fail(error, PULSAR_ERROR_NOT_FOUND, "this works only inside Pulsar's sandbox");
    else
        fail_errno(error, errno, "cannot reach the gate");
    return -1;
}

json_t *channel_call(Fd channel, json_t *request, GError **error)
{
    /* Checked here too, so that the reason does not depend on how much the gate has read. */
    g_autoptr(json_t) owned = request;
    if (owned &&
        (!request_check(owned, error) || !channel_send(channel, json_incref(owned), error)))
        return NULL;

    for (;;) {
        g_autoptr(json_t) message = channel_receive(channel, ANSWER_LIMIT, error);
        const char *refusal = json_get_text(message, "error");
        const char *encoded = json_get_text(message, "bytes");
        if (refusal) {
            fail(error, PULSAR_ERROR_DENIED, "%s", refusal);
            return NULL;
        }
        if (!encoded)
            return g_steal_pointer(&message);

        size_t size = 0;
        g_autofree guchar *bytes = g_base64_decode(encoded, &size);
        (void)fd_write_all((int)json_get_int(message, "stream"), bytes, size);
    }
}
