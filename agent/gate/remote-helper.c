#include "agent/gate/remote-helper.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/gate/channel.h"
#include "agent/gate/gate.h"
#include "agent/gate/pushed.h"
#include "agent/gate/request.h"
#include "agent/gate/task.h"
#include "base/error.h"

#define BLOCK_SIZE 65536

/* Set by data/gate/git, for options of `git push` that git tells no helper of. */
#define WANTS_UPSTREAM "PULSAR_PUSH_UPSTREAM"
#define WANTS_LEASE "PULSAR_PUSH_LEASE"

typedef struct {
    const char *remote;
    const char *url;
    Fd gate;
    bool dry_run;
    bool quiet;
    bool wants_format;
    bool pushed;
    GHashTable *tips; /* of the mirror's branches */
    Task *held_tips;  /* lists those that this repository has */
    json_t *updates;
    Task *settings; /* lists git's, while the remote is waited for */
    GString *notes; /* to follow git's own report */
} Helper;

static void helper_clear(Helper *helper)
{
    fd_close(helper->gate);
    g_hash_table_unref(helper->tips);
    g_clear_pointer(&helper->held_tips, task_free);
    json_decref(helper->updates);
    g_clear_pointer(&helper->settings, task_free);
    g_string_free(helper->notes, true);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Helper, helper_clear)

static json_t *open_remote(Helper *helper, const char *purpose, GError **error)
{
    helper->gate = channel_connect(error);
    if (helper->gate < 0)
        return NULL;
    return channel_call(helper->gate,
                        json_pack("{sssoso}", "do", purpose, "remote", json_text(helper->remote),
                                  "url", json_text(helper->url)),
                        error);
}

static void copy_stream(Fd from, Fd to)
{
    char block[BLOCK_SIZE];
    for (ssize_t count; (count = read(from, block, sizeof block)) > 0;)
        if (!fd_write_all(to, block, (size_t)count))
            return;
}

static void *copy_to_gate(void *gate)
{
    copy_stream(STDIN_FILENO, GPOINTER_TO_INT(gate));
    (void)shutdown(GPOINTER_TO_INT(gate), SHUT_WR);
    return NULL;
}

/* From here on git talks to upload-pack in the mirror. */
static bool fetch(Helper *helper, GError **error)
{
    g_autoptr(json_t) ready = open_remote(helper, "fetch", error);
    if (!ready)
        return false;
    (void)puts("");
    (void)fflush(stdout);
    GThread *upward = g_thread_new("to-gate", copy_to_gate, GINT_TO_POINTER(helper->gate));
    copy_stream(helper->gate, STDOUT_FILENO);
    (void)!freopen("/dev/null", "w", stdout); /* or git would wait for more, and we for git */
    g_thread_join(upward);
    return true;
}

/* The mirror may be behind, so git is told no branch's value. It then settles nothing by itself,
 * and each verdict, even "up to date", is the remote's. Tags are told, or --follow-tags would
 * offer them all again. */
static bool list(Helper *helper, GError **error)
{
    g_autoptr(json_t) answer = open_remote(helper, "list", error);
    if (!answer)
        return false;
    if (helper->wants_format)
        (void)printf(":object-format %s\n", json_get_text(answer, "object_format"));
    g_autoptr(GString) tips = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(json_get_text(answer, "refs"), "\n", -1);
    for (char **line = lines; *line && **line; line++) {
        int length = (int)strcspn(*line, " ");
        if (!g_str_has_prefix(*line + length, " " BRANCH_PREFIX)) {
            (void)puts(*line);
            continue;
        }
        g_string_append_printf(tips, "%.*s\n", length, *line);
        g_hash_table_add(helper->tips, g_strndup(*line, (size_t)length));
        (void)printf("?%s\n", *line + length);
    }
    (void)puts("");
    (void)fflush(stdout);
    helper->held_tips = task_start(
        &(TaskOptions){.argv = git_keep_held_commits, .folder = ".", .text = tips->str}, error);
    return helper->held_tips != NULL;
}

/* [+]SOURCE:REF. A plus is dropped: a push that needs no force passes, and any other is refused. */
static void add_update(Helper *helper, const char *refspec)
{
    refspec += *refspec == '+';
    const char *colon = strrchr(refspec, ':') ?: refspec;
    json_t *update = json_pack("{so}", "ref", json_text(colon + (*colon == ':')));
    if (colon > refspec)
        json_take_text(update, "source", g_strndup(refspec, (size_t)(colon - refspec)));
    json_array_append_new(helper->updates, update);
}

static char *run_git(const char *const *argv, const char *input, GError **error)
{
    return task_run(&(TaskOptions){.argv = argv, .folder = ".", .text = input}, -1, error);
}

/* Fills in each commit, and returns those to send, a line each. */
static char *resolve(const Helper *helper, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    json_each (update, helper->updates)
        if (json_get_text(update, "source"))
            g_string_append_printf(names, "%s\n", json_get_text(update, "source"));
    const char *argv[] = {"git", "cat-file", "--batch-check=%(objectname)", "--buffer", NULL};
    g_autofree char *found = run_git(argv, names->str, error);
    if (!found)
        return NULL;

    g_auto(GStrv) lines = g_strsplit(found, "\n", -1);
    char **line = lines;
    GString *revisions = g_string_new(NULL);
    json_each (update, helper->updates) {
        if (!json_get_text(update, "source") || !*line)
            continue;
        json_set_text(update, "commit", *line);
        if (g_str_has_prefix(json_get_text(update, "ref"), BRANCH_PREFIX))
            g_string_append_printf(revisions, "%s\n", *line);
        line++;
    }
    return g_string_free(revisions, false);
}

/* A branch that has moved on tells nothing of what the mirror shares with this repository, and all
 * of history would be sent. So the gate is then offered the commits that were last fetched. */
static json_t *list_offers(const Helper *helper, const char *held_tips)
{
    g_auto(GStrv) held = g_strsplit(held_tips, "\n", -1);
    for (char **tip = held; *tip; tip++)
        g_hash_table_remove(helper->tips, *tip);

    const char *count = "--count=" G_STRINGIFY(REQUEST_OFFER_LIMIT);
    const char *argv[] = {"git",
                          "for-each-ref",
                          "--format=%(objectname)",
                          "--sort=-committerdate",
                          count,
                          "refs/remotes",
                          NULL};
    g_autofree char *fetched = g_hash_table_size(helper->tips) ? run_git(argv, NULL, NULL) : NULL;
    g_auto(GStrv) commits = g_strsplit(fetched ?: "", "\n", -1);
    json_t *offers = json_array();
    for (char **commit = commits; *commit && **commit; commit++)
        json_array_append_new(offers, json_text(*commit));
    return offers;
}

/* The upstream is set for a branch by its name. */
static void name_head(json_t *update)
{
    const char *source = json_get_text(update, "source");
    if (g_strcmp0(source, "HEAD") != 0 && g_strcmp0(source, "@") != 0)
        return;
    const char *argv[] = {"git", "symbolic-ref", "--quiet", "HEAD", NULL};
    g_autofree char *branch = run_git(argv, NULL, NULL);
    if (branch)
        json_set_text(update, "source", g_strchomp(branch));
}

/* What git says after -u, or why it is not so. */
static void note_upstream(Helper *helper, const char *settings, const char *local,
                          const char *branch)
{
    g_autofree char *any = g_strdup_printf("\nbranch.%s.merge=", local);
    g_autofree char *merge = g_strconcat(any, BRANCH_PREFIX, branch, "\n", NULL);
    g_autofree char *remote = g_strdup_printf("\nbranch.%s.remote=%s\n", local, helper->remote);
    if (strstr(settings, any) && !(strstr(settings, merge) && strstr(settings, remote)))
        g_string_append_printf(helper->notes,
                               "pulsar: %s was pushed, but keeps the upstream that it had, since "
                               "git's configuration is read-only here\n",
                               local);
    else if (!helper->quiet)
        g_string_append_printf(helper->notes, "branch '%s' set up to track '%s/%s'.\n", local,
                               helper->remote, branch);
}

/* For this session, as the gate does on the host when it ends. */
static void set_upstreams(Helper *helper, const json_t *updates)
{
    g_autofree char *settings = task_finish(helper->settings, -1, NULL);
    g_autofree char *remote_key = g_strdup_printf("\nremote.%s.", helper->remote);
    if (!settings || !strstr(settings, "\npulsar.project=") || !strstr(settings, remote_key))
        return;

    g_autoptr(json_t) upstreams = json_object();
    json_each (update, updates) {
        const char *source = json_get_text(update, "source") ?: "";
        if (!pushed_has_arrived(update) || !g_str_has_prefix(source, BRANCH_PREFIX))
            continue;
        const char *local = source + strlen(BRANCH_PREFIX);
        const char *branch = json_get_text(update, "ref") + strlen(BRANCH_PREFIX);
        if (json_object_get(upstreams, local))
            continue;
        json_object_set_new(upstreams, local,
                            json_pack("{ssss}", "remote", helper->remote, "branch", branch));
        if (g_getenv(WANTS_UPSTREAM))
            note_upstream(helper, settings, local, branch);
    }
    g_autofree char *text = pushed_describe_upstreams(upstreams, settings);
    g_auto(Fd) file = open(GATE_UPSTREAMS, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (!fd_write_all(file, text, strlen(text)))
        g_string_assign(helper->notes, "pulsar: no upstream could be set\n");
}

static json_t *send_pack(Helper *helper, const char *revisions, GError **error)
{
    const char *argv[] = {"git",    "pack-objects",        "--revs",  "--stdout",
                          "--thin", "--delta-base-offset", "--quiet", NULL};
    g_autoptr(Task) task = task_start(&(TaskOptions){.argv = argv,
                                                     .folder = ".",
                                                     .text = revisions,
                                                     .output = helper->gate,
                                                     .complaints = STDERR_FILENO},
                                      error);
    if (!task)
        return NULL;
    /* If it fails, the gate sees a pack cut short, and says so. */
    (void)task_wait(task, -1);
    (void)shutdown(helper->gate, SHUT_WR);
    const char *list_settings[] = {"git", "config", "--list", NULL};
    helper->settings = task_start(&(TaskOptions){.argv = list_settings, .folder = "."}, NULL);
    return channel_call(helper->gate, NULL, error);
}

static bool push(Helper *helper, GError **error)
{
    helper->pushed = true;
    g_autofree char *commits = resolve(helper, error);
    g_autofree char *held_tips = commits ? task_finish(helper->held_tips, -1, error) : NULL;
    if (!held_tips)
        return false;
    json_each (update, helper->updates)
        name_head(update);

    g_autoptr(json_t) first =
        channel_call(helper->gate,
                     json_pack("{sssOsbso}", "do", "push", "updates", helper->updates, "dry_run",
                               helper->dry_run, "offers", list_offers(helper, held_tips)),
                     error);
    g_autofree char *revisions =
        g_strconcat(commits, "--not\n", held_tips, json_get_text(first, "shared"), NULL);
    g_autoptr(json_t) answer = json_get_bool(first, "send_pack")
                                   ? send_pack(helper, revisions, error)
                                   : json_incref(first);
    if (!answer)
        return false;

    if (!helper->dry_run)
        set_upstreams(helper, json_object_get(answer, "updates"));
    json_each (update, json_object_get(answer, "updates")) {
        const char *result = json_get_text(update, "result");
        if (g_str_equal(result, "ok"))
            (void)printf("ok %s\n", json_get_text(update, "ref"));
        else
            (void)printf("error %s %s\n", json_get_text(update, "ref"), result);
        if (json_get_text(update, "old"))
            (void)printf("option old-oid %s\n", json_get_text(update, "old"));
    }
    (void)puts("");
    return true;
}

static void set_option(Helper *helper, const char *option)
{
    if (g_str_has_prefix(option, "dry-run "))
        helper->dry_run = g_str_has_suffix(option, " true");
    else if (g_str_has_prefix(option, "verbosity "))
        helper->quiet = g_str_has_suffix(option, " 0");
    else if (g_str_has_prefix(option, "object-format"))
        helper->wants_format = true;
    else if (!g_str_has_prefix(option, "cas ") && !g_str_has_prefix(option, "force-if-includes ")) {
        (void)puts("unsupported");
        return;
    }
    (void)puts("ok");
}

static bool obey(Helper *helper, const char *command, GError **error)
{
    if (g_str_equal(command, "capabilities"))
        (void)puts("connect\npush\noption\nobject-format\n");
    else if (g_str_has_prefix(command, "option "))
        set_option(helper, command + strlen("option "));
    else if (g_str_equal(command, "connect git-receive-pack"))
        (void)puts("fallback");
    else if (g_str_equal(command, "list for-push"))
        return list(helper, error);
    else if (g_str_has_prefix(command, "push "))
        add_update(helper, command + strlen("push "));
    else if (!*command && json_array_size(helper->updates) > 0 && !helper->pushed)
        return push(helper, error);
    else if (*command)
        return fail(error, PULSAR_ERROR_DENIED, "the gate only fetches and pushes");
    return true;
}

/* git matches the start of a URL, so .../tiles also sends .../tiles-docs here. That is no remote of
 * the project, and goes by the sandbox's own network. */
static void pass_on_strangers(const char *remote, const char *url)
{
    g_autofree char *urls =
        g_str_has_prefix(url, "http") ? file_read(GATE_URLS, REQUEST_LIMIT, NULL, NULL) : NULL;
    g_autofree char *line = g_strconcat("\n", url, "\n", NULL);
    if (urls && !strstr(urls, line))
        (void)execlp("git", "git", "remote-http", remote, url, NULL);
}

bool remote_helper_run(const char *remote, const char *url, GError **error)
{
    pass_on_strangers(remote, url);
    g_auto(Helper) helper = {
        .remote = remote,
        .url = url,
        .gate = -1,
        .tips = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .updates = json_array(),
        .notes = g_string_new(NULL),
    };
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        if (g_str_equal(line, "connect git-upload-pack"))
            return fetch(&helper, error);
        if (!obey(&helper, line, error))
            return false;
        (void)fflush(stdout);
    }
    (void)fputs(helper.notes->str, stderr);
    if (helper.gate >= 0 && !helper.pushed && g_getenv(WANTS_LEASE))
        (void)fputs("pulsar: nothing was pushed (the gate never forces, and so gives "
                    "--force-with-lease no lease)\n",
                    stderr);
    return true;
}
