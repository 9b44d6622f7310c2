#include "agent/sandbox/network.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <ifaddrs.h>
#include <linux/fib_rules.h>
#include <linux/nsfs.h>
#include <linux/rtnetlink.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/run.h"

#define RESOLVER_FILE "/etc/resolv.conf"
#define RESOLVER_LIMIT 65536
/* pasta passes queries for it to the host's resolver, which may listen only on loopback. */
#define RESOLVER "169.254.1.1"
#define START_TIMEOUT_MS 20000
#define WITHOUT_NETWORK "or do without: pulsar agent sandbox on --network off"

void network_add_resolver(Sandbox *sandbox)
{
    g_autofree char *host = file_read(RESOLVER_FILE, RESOLVER_LIMIT, NULL, NULL);
    if (!host)
        return;
    g_autoptr(GString) text = g_string_new("nameserver " RESOLVER "\n");
    g_auto(GStrv) lines = g_strsplit(host, "\n", -1);
    for (char **line = lines; *line; line++)
        if (!g_str_has_prefix(*line, "nameserver") && **line && **line != '#')
            g_string_append_printf(text, "%s\n", *line);

    /* It is often a link into /run. */
    g_autofree char *real = path_resolve(RESOLVER_FILE);
    sandbox_mount(sandbox, MOUNT_TEXT, text->str, real);
}

/* A rule, because a route would not apply to a link-local address. */
static bool prohibit(Fd netlink, uint8_t family, const void *address, uint8_t bits)
{
    size_t size = family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
    struct {
        struct nlmsghdr header;
        struct fib_rule_hdr rule;
        struct rtattr destination;
        char address[sizeof(struct in6_addr)];
    } request = {
        {NLMSG_LENGTH(sizeof request.rule + RTA_LENGTH(size)), RTM_NEWRULE,
         NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK},
        {.family = family, .dst_len = bits, .action = FR_ACT_PROHIBIT},
        {RTA_LENGTH(size), FRA_DST},
    };
    memcpy(request.address, address, size);
    struct {
        struct nlmsghdr header;
        struct nlmsgerr result;
    } reply;
    if (send(netlink, &request, request.header.nlmsg_len, 0) < 0 ||
        recv(netlink, &reply, sizeof reply, 0) < 0)
        return false;
    errno = -reply.result.error;
    return errno == 0;
}

static bool prohibit_all(const struct ifaddrs *addresses)
{
    g_auto(Fd) netlink = socket(AF_NETLINK, SOCK_RAW, NETLINK_ROUTE);
    /* Multicast comes back to the host's own listeners. */
    bool done = prohibit(netlink, AF_INET, &(in_addr_t){inet_addr("224.0.0.0")}, 4);
    for (const struct ifaddrs *each = addresses; each && done; each = each->ifa_next) {
        const struct sockaddr_in *four = (const void *)each->ifa_addr;
        const struct sockaddr_in6 *six = (const void *)each->ifa_addr;
        if (four && four->sin_family == AF_INET)
            done = prohibit(netlink, AF_INET, &four->sin_addr, 32);
        else if (six && six->sin6_family == AF_INET6)
            done = prohibit(netlink, AF_INET6, &six->sin6_addr, 128);
    }
    return done;
}

/* pasta hides the host's loopback and main address. A server that listens on every address would
 * still answer at the others: a bridge for containers, a VPN, a second card. */
static bool fence_off_host(Fd owner, Fd network, GError **error)
{
    struct ifaddrs *addresses = NULL;
    if (getifaddrs(&addresses) < 0)
        return fail_errno(error, errno, "cannot list this machine's addresses");
    pid_t child = fork();
    if (child == 0) {
        bool done = setns(owner, CLONE_NEWUSER) == 0 && setns(network, CLONE_NEWNET) == 0 &&
                    prohibit_all(addresses);
        _exit(done ? 0 : errno);
    }
    int status = W_EXITCODE(errno, 0);
    freeifaddrs(addresses);
    if (child > 0 && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child && status == 0)
        return true;
    return fail_errno(error, WEXITSTATUS(status), "cannot close this machine's addresses to it");
}

static void become_owner(void *owner)
{
    if (setns(*(Fd *)owner, CLONE_NEWUSER) < 0 || setsid() < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) < 0)
        _exit(EXIT_FAILURE);
}

static void *reap(void *pid)
{
    (void)waitpid(GPOINTER_TO_INT(pid), NULL, 0);
    return NULL;
}

static void stop_pasta(G_GNUC_UNUSED Sandbox *sandbox, void *pid)
{
    /* Nobody need wait while the kernel takes its network device down. */
    (void)kill(GPOINTER_TO_INT(pid), SIGKILL);
    g_thread_unref(g_thread_new("reap", reap, pid));
}

/* It writes its PID to @ready when the network is up. */
static bool await_pasta(pid_t pid, Fd ready, Fd complaints, GError **error)
{
    g_auto(Fd) process = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd waits[] = {{ready, POLLIN}, {process, POLLIN}};
    (void)TEMP_FAILURE_RETRY(poll(waits, G_N_ELEMENTS(waits), START_TIMEOUT_MS));
    if (waits[0].revents && !waits[1].revents)
        return true;

    g_autofree char *complaint = run_last_line(complaints);
    return fail(error, PULSAR_ERROR_FAILED, "pasta failed (%s); %s, " WITHOUT_NETWORK,
                *complaint ? complaint : "it gave no reason",
                access("/dev/net/tun", R_OK | W_OK) < 0
                    ? "it must be able to open /dev/net/tun"
                    : "check that this machine has a default route");
}

static bool start_pasta(Sandbox *sandbox, Fd owner, const char *network, GError **error)
{
    g_autofree char *pasta = path_find_program("pasta", sandbox->writable);
    if (!pasta)
        return fail(error, PULSAR_ERROR_NOT_FOUND,
                    "its network needs pasta; install the passt package, " WITHOUT_NETWORK);
    const char *scratch = sandbox_scratch(sandbox, error);
    if (!scratch)
        return false;
    g_autofree char *fifo = g_build_filename(scratch, "pasta.pid", NULL);
    g_auto(Fd) ready = mkfifo(fifo, 0600) == 0 ? open(fifo, O_RDWR | O_CLOEXEC) : -1;
    if (ready < 0)
        return fail_errno(error, errno, "cannot create %s", fifo);

    /* Left alone, it would forward every listening port in both directions. */
    const char *argv[] = {
        pasta,         "--foreground", "--quiet",     "--config-net",  "--no-map-gw",
        "--tcp-ports", "none",         "--udp-ports", "none",          "--tcp-ns",
        "none",        "--udp-ns",     "none",        "--dns-forward", RESOLVER,
        "--pid",       fifo,           "--netns",     network,         NULL,
    };
    g_auto(Fd) complaints = memfd_create("complaints", MFD_CLOEXEC);
    GPid pid = 0;
    if (!g_spawn_async_with_fds("/", (char **)argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD, become_owner,
                                &owner, &pid, -1, complaints, complaints, error))
        return false;
    sandbox_at_end(sandbox, stop_pasta, GINT_TO_POINTER(pid));
    return await_pasta(pid, ready, complaints, error);
}

bool network_connect(Sandbox *sandbox, pid_t inside, GError **error)
{
    /* The command is one user namespace further in than the one that owns its network. */
    g_autofree char *path = g_strdup_printf("/proc/%d/ns/net", inside);
    g_auto(Fd) network = open(path, O_RDONLY | O_CLOEXEC);
    g_auto(Fd) owner = network < 0 ? -1 : ioctl(network, NS_GET_USERNS);
    if (owner < 0)
        return fail_errno(error, errno, "cannot open %s", path);
    return start_pasta(sandbox, owner, path, error) && fence_off_host(owner, network, error);
}
