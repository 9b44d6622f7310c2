#include "agent/sandbox/bubblewrap.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/run.h"

#define SETTING_LIMIT 64

typedef struct {
    GStrvBuilder *words;
    GArray *sources; /* descriptors, which it owns */
    GArray *targets; /* their numbers in bubblewrap */
    int failure;     /* an errno */
} Arguments;

static void arguments_clear(Arguments *arguments)
{
    for (size_t i = 0; i < arguments->sources->len; i++)
        fd_close(g_array_index(arguments->sources, int, i));
    g_array_set_size(arguments->sources, 0);
}

static int pass_fd(Arguments *arguments, Fd fd)
{
    if (fd < 0)
        arguments->failure = errno;
    int target = WIRE_SOCKET + (int)arguments->sources->len;
    g_array_append_val(arguments->sources, fd);
    g_array_append_val(arguments->targets, target);
    return target;
}

static void add_text(Arguments *arguments, const char *text, const char *inside)
{
    Fd file = memfd_create("text", MFD_CLOEXEC);
    if (!fd_write_all(file, text, strlen(text)) || lseek(file, 0, SEEK_SET) < 0)
        arguments->failure = errno;
    g_autofree char *number = g_strdup_printf("%d", pass_fd(arguments, file));
    /* Pulsar's folder becomes read-only as a whole, which saves a mount. */
    g_strv_builder_add_many(arguments->words,
                            path_is_within(inside, SANDBOX_FOLDER) ? "--file" : "--ro-bind-data",
                            number, inside, NULL);
}

static gboolean add_mount(void *inside, void *value, void *data)
{
    static const char *const options[] = {
        [MOUNT_READ_ONLY] = "--ro-bind", [MOUNT_WRITABLE] = "--bind", [MOUNT_LINK] = "--symlink"};
    const Mount *mount = value;
    Arguments *arguments = data;
    if (mount->kind == MOUNT_TEXT)
        add_text(arguments, mount->source, inside);
    else if (mount->kind == MOUNT_EMPTY)
        g_strv_builder_add_many(arguments->words, "--perms", "0700", "--tmpfs", inside, NULL);
    else
        g_strv_builder_add_many(arguments->words, options[mount->kind], mount->source, inside,
                                NULL);
    return false;
}

static void add_words(Arguments *arguments, const Sandbox *sandbox, char **argv, const char *folder)
{
    g_autofree char *init = paths_program(PROGRAM_INIT);
    g_autofree char *port = g_strdup_printf("%u", sandbox->port);
    g_strv_builder_add_many(arguments->words, "--unshare-user", "--unshare-pid", "--unshare-net",
                            "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try", "--cap-drop",
                            "ALL", "--die-with-parent", "--as-pid-1", "--proc", "/proc", "--dev",
                            "/dev", NULL);
    g_tree_foreach(sandbox->mounts, add_mount, arguments);
    g_strv_builder_add_many(arguments->words, "--remount-ro", "/", "--chdir", folder, "--", init,
                            port, NULL);
    g_strv_builder_addv(arguments->words, (const char **)argv);
}

static bool spawn(Bubblewrap *bubblewrap, const Sandbox *sandbox, char **argv, const char *folder,
                  Fd complaints, GError **error)
{
    g_autofree char *program = path_find_program("bwrap", sandbox->writable);
    if (!program)
        return fail(error, PULSAR_ERROR_NOT_FOUND,
                    "bwrap is not installed; install the bubblewrap package");
    Fd ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(error, errno, "cannot make a socket");
    bubblewrap->wire = ends[0];
    (void)setsockopt(ends[0], SOL_SOCKET, SO_PASSCRED, &(int){true}, sizeof(int));

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(int));
    g_autoptr(GArray) targets = g_array_new(false, false, sizeof(int));
    Arguments arguments = {builder, sources, targets};
    pass_fd(&arguments, ends[1]);
    const Pty *pty = bubblewrap->pty;
    pass_fd(&arguments, dup(pty_stand_in(pty, STDERR_FILENO)));
    pass_fd(&arguments, pty->inner < 0 ? open("/dev/null", O_RDONLY) : dup(pty->inner));
    g_strv_builder_add(builder, program);
    add_words(&arguments, sandbox, argv, folder);

    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_auto(Fd) input = dup(pty_stand_in(pty, STDIN_FILENO));
    g_auto(Fd) output = dup(pty_stand_in(pty, STDOUT_FILENO));
    bool started = arguments.failure ? fail_errno(error, arguments.failure, "cannot run bwrap")
                                     : g_spawn_async_with_pipes_and_fds(
                                           NULL, (const char *const *)words,
                                           (const char *const *)sandbox->environment,
                                           G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, input, output,
                                           complaints, (int *)sources->data, (int *)targets->data,
                                           sources->len, &bubblewrap->pid, NULL, NULL, NULL, error);
    arguments_clear(&arguments);
    return started;
}

static bool await_ready(Bubblewrap *bubblewrap)
{
    int word = 0;
    _Alignas(
        struct cmsghdr) char control[CMSG_SPACE(sizeof(struct ucred)) + CMSG_SPACE(sizeof(Fd))];
    struct msghdr message = {.msg_iov = &(struct iovec){&word, sizeof word},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (TEMP_FAILURE_RETRY(recvmsg(bubblewrap->wire, &message, MSG_CMSG_CLOEXEC)) <= 0)
        return false;
    for (struct cmsghdr *part = CMSG_FIRSTHDR(&message); part; part = CMSG_NXTHDR(&message, part)) {
        if (part->cmsg_type == SCM_CREDENTIALS)
            bubblewrap->command = ((const struct ucred *)CMSG_DATA(part))->pid;
        else if (part->cmsg_type == SCM_RIGHTS)
            bubblewrap->listener = *(const Fd *)CMSG_DATA(part);
    }
    return bubblewrap->command > 1;
}

static const char *find_fix(const char *complaint)
{
    static const struct {
        const char *file;
        const char *value;
        const char *fix;
    } switches[] = {
        {"/proc/sys/user/max_user_namespaces", "0\n",
         "user namespaces are off: run 'sudo sysctl user.max_user_namespaces=15000'"},
        {"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
         "user namespaces are off: run 'sudo sysctl kernel.unprivileged_userns_clone=1'"},
        {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
         "AppArmor restricts user namespaces: install apparmor-profiles, copy "
         "/usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d, and run "
         "'sudo systemctl reload apparmor'"},
    };
    if (!g_regex_match_simple("namespace|uid map|RTM_NEW|mount proc|make / slave", complaint,
                              G_REGEX_RAW, 0))
        return "'pulsar agent sandbox' lists the paths that it was asked to show";
    for (size_t i = 0; i < G_N_ELEMENTS(switches); i++) {
        g_autofree char *value = file_read(switches[i].file, SETTING_LIMIT, NULL, NULL);
        if (g_strcmp0(value, switches[i].value) == 0)
            return switches[i].fix;
    }
    return "it needs user namespaces, which a container may have to be started with";
}

Bubblewrap *bubblewrap_start(const Sandbox *sandbox, char **argv, const char *folder,
                             GError **error)
{
    Pty *pty = pty_new(error);
    if (!pty)
        return NULL;
    Bubblewrap *bubblewrap = g_new(Bubblewrap, 1);
    *bubblewrap = (Bubblewrap){.wire = -1, .listener = -1, .pty = pty};
    g_auto(Fd) complaints = memfd_create("complaints", MFD_CLOEXEC);
    bool spawned = spawn(bubblewrap, sandbox, argv, folder, complaints, error);
    if (spawned && await_ready(bubblewrap))
        return bubblewrap;

    bubblewrap_finish(bubblewrap);
    if (spawned) {
        g_autofree char *complaint = run_last_line(complaints);
        fail(error, PULSAR_ERROR_FAILED, "%s; %s", *complaint ? complaint : "bwrap failed",
             find_fix(complaint));
    }
    return NULL;
}

void bubblewrap_order(const Bubblewrap *bubblewrap, WireOrder order)
{
    (void)send(bubblewrap->wire, &(int){order}, sizeof(int), MSG_NOSIGNAL);
}

int bubblewrap_finish(Bubblewrap *bubblewrap)
{
    /* Not close(): a child that a part has forked may hold this end too. */
    (void)shutdown(bubblewrap->wire, SHUT_RDWR);
    int status = W_EXITCODE(EXIT_FAILURE, 0);
    if (bubblewrap->pid)
        (void)TEMP_FAILURE_RETRY(waitpid(bubblewrap->pid, &status, 0));
    fd_close(bubblewrap->wire);
    fd_close(bubblewrap->listener);
    pty_free(bubblewrap->pty);
    g_free(bubblewrap);
    return WIFEXITED(status) ? WEXITSTATUS(status) : WIRE_SIGNALLED_STATUS + WTERMSIG(status);
}
