#include "agent/model/port.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/model/model.h"
#include "base/file.h"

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

/* Asks which socket a connection would reach: /proc/net/tcp takes milliseconds to list them all. */
static bool find_listener(struct sockaddr_in address, struct inet_diag_msg *listener)
{
    const struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST},
        {AF_INET, IPPROTO_TCP,
         .id = {.idiag_sport = address.sin_port,
                .idiag_src = {address.sin_addr.s_addr},
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;

    g_auto(Fd) fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (send(fd, &question, sizeof question, 0) < 0 ||
        recv(fd, &answer, sizeof answer, 0) != sizeof answer ||
        answer.header.nlmsg_type != SOCK_DIAG_BY_FAMILY)
        return false;
    *listener = answer.body;
    return true;
}

/* The kernel prefers a socket bound to the very address, and lets no other user share it. */
bool port_is_ours(int port)
{
    struct sockaddr_in address = loopback(port);
    struct inet_diag_msg listener;
    return find_listener(address, &listener) && listener.idiag_family == AF_INET &&
           listener.id.idiag_src[0] == address.sin_addr.s_addr && listener.idiag_uid == getuid();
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
