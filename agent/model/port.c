#include "agent/model/port.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/model/model.h"
#include "base/file.h"

#define TABLE_LIMIT ((size_t)256 * 1024 * 1024)
#define PROBE_SECONDS 5
#define STATUS_START "HTTP/1.1 "

static struct sockaddr_in loopback(int port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
}

bool port_is_free(int port)
{
    struct sockaddr_in address = loopback(port);
    g_auto(Fd) fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    return setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
           bind(fd, (struct sockaddr *)&address, sizeof address) == 0;
}

/* The kernel prefers a socket bound to the very address, and lets no other user share it. */
bool port_is_ours(int port)
{
    g_autofree char *table = file_read("/proc/net/tcp", TABLE_LIMIT, NULL, NULL);
    g_autofree char *listener = g_strdup_printf(": %08X:%04X 0+:0+ 0A \\S+ \\S+ \\S+ +%u ",
                                                htonl(INADDR_LOOPBACK), (unsigned)port, getuid());
    return table && g_regex_match_simple(listener, table, G_REGEX_RAW, 0);
}

int port_probe(int port, const char *key)
{
    /* /health and /v1/models answer without a key. */
    g_autofree char *request = g_strdup_printf(
        "GET /props HTTP/1.1\r\nHost: " MODEL_HOST ":%d\r\nConnection: close\r\n%s%s%s\r\n", port,
        key ? "Authorization: Bearer " : "", key ? key : "", key ? "\r\n" : "");
    struct sockaddr_in address = loopback(port);
    const struct timeval patience = {.tv_sec = PROBE_SECONDS};
    char status[sizeof STATUS_START "200"] = "";

    g_auto(Fd) fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience) < 0 ||
        connect(fd, (struct sockaddr *)&address, sizeof address) < 0 ||
        send(fd, request, strlen(request), MSG_NOSIGNAL) < 0 ||
        recv(fd, status, sizeof status - 1, MSG_WAITALL) < 0)
        return 0;
    return (int)g_ascii_strtoll(status + strlen(STATUS_START), NULL, 10);
}
