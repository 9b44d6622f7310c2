/* A push: judged, received into the mirror, and sent on without force. Each update gets a "result",
 * in the words of git's remote helpers: "ok", or why not. */

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agent/gate/channel.h"
#include "agent/gate/mirror.h"
#include "agent/gate/pins.h"
#include "agent/gate/pushed.h"
#include "agent/gate/request.h"
#include "agent/gate/serve.h"
#include "agent/gate/store.h"
#include "base/error.h"
#include "base/paths.h"

#define PACK_LIMIT "2147483648"
#define UNPACK_LIMIT 100

typedef struct {
    Mirror *mirror;
    json_t *updates;
    const json_t *offers; /* commits that need not be sent if the mirror has them */
    bool dry_run;
    Task *question; /* for the default branch, until it is answered */
} Push;

static void push_clear(Push *push)
{
    g_clear_pointer(&push->question, task_free);
    g_clear_pointer(&push->mirror, mirror_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Push, push_clear)

bool serve_may_push(const GateHost *host, GError **error)
{
    if (host->read_only)
        return fail(error, PULSAR_ERROR_DENIED, "nothing is pushed from a read-only sandbox");
    return host->push != PUSH_OFF ||
           fail(error, PULSAR_ERROR_DENIED,
                "pushing is off; the user can run 'pulsar agent sandbox push branches'");
}

static bool is_open(const json_t *update)
{
    return !json_object_get(update, "result");
}

static size_t count_open(const Push *push)
{
    size_t count = 0;
    json_each (update, push->updates)
        count += is_open(update);
    return count;
}

static const char *branch_of(const json_t *update)
{
    return json_get_text(update, "ref") + strlen(BRANCH_PREFIX);
}

static const char *objection(const json_t *update)
{
    const char *ref = json_get_text(update, "ref");
    if (g_str_has_prefix(ref, "refs/tags/"))
        return "the gate pushes no tags";
    if (!g_str_has_prefix(ref, BRANCH_PREFIX))
        return "the gate pushes only branches";
    if (!json_get_text(update, "commit"))
        return "the gate deletes no branches";
    return branch_name_is_valid(branch_of(update)) ? NULL : "the gate refuses this name";
}

static void judge(const Push *push)
{
    json_each (update, push->updates) {
        json_object_del(update, "result");
        json_object_del(update, "old");
        if (objection(update))
            json_set_text(update, "result", objection(update));
    }
}

/* In any letter case, which some servers ignore. */
static bool updates_branch(const json_t *update, const char *branch)
{
    return branch && is_open(update) && g_ascii_strcasecmp(branch_of(update), branch) == 0;
}

static bool spare_default_branch(Push *push, GError **error)
{
    g_autoptr(Task) question = g_steal_pointer(&push->question);
    bool is_empty = false;
    g_auto(GStrv) names = mirror_read_default(push->mirror, question, &is_empty, error);
    if (!names)
        return false;

    json_each (update, push->updates) {
        for (char **name = names; *name; name++)
            if (updates_branch(update, *name))
                json_set_text(update, "result",
                              "the gate does not push to the default branch; use another branch");
        if (!names[0] && ((is_empty && is_open(update)) || updates_branch(update, "main") ||
                          updates_branch(update, "master")))
            json_set_text(update, "result",
                          "the remote has no default branch yet, and this could become it; the "
                          "user can run 'pulsar agent sandbox push all'");
    }
    return true;
}

static bool seems_to_update_default(const Push *push)
{
    g_autofree char *last = mirror_last_default(push->mirror);
    json_each (update, push->updates)
        if (updates_branch(update, last))
            return true;
    return !last;
}

/* git waits for the disk after a pack but not after loose objects, and so unpacks small ones. */
static bool is_small_pack(Fd client)
{
    struct {
        uint32_t signature, version, objects;
    } header;
    return recv(client, &header, sizeof header, MSG_PEEK | MSG_WAITALL) == sizeof header &&
           GUINT32_FROM_BE(header.objects) < UNPACK_LIMIT;
}

static bool ask_for_pack(const Push *push, GError **error)
{
    const Mirror *mirror = push->mirror;
    g_autoptr(GString) offers = g_string_new(NULL);
    json_each (offer, push->offers)
        g_string_append_printf(offers, "%s\n", json_string_value(offer));
    const TaskOptions options = {
        .argv = git_keep_held_commits, .environment = mirror->environment, .text = offers->str};
    g_autofree char *shared =
        offers->len ? task_run(&options, mirror->client, error) : g_strdup("");
    return shared && channel_send(mirror->client,
                                  json_pack("{sbss}", "send_pack", true, "shared", shared), error);
}

static bool is_shallow(const GateHost *host)
{
    g_autofree char *path = host->git_dir ? g_build_filename(host->git_dir, "shallow", NULL) : NULL;
    return path && access(path, F_OK) == 0;
}

/* --strict: nothing malformed, and no object without all that it refers to. */
static bool receive_pack(const Push *push, GError **error)
{
    Fd client = push->mirror->client;
    if (!ask_for_pack(push, error))
        return false;
    const char *limit = "--max-input-size=" PACK_LIMIT;
    const char *unpack[] = {"git", "unpack-objects", "--strict", limit, NULL};
    const char *keep[] = {"git", "index-pack", "--stdin", "--fix-thin", "--strict", limit, NULL};
    g_autofree char *done = task_run(&(TaskOptions){.argv = is_small_pack(client) ? unpack : keep,
                                                    .environment = push->mirror->environment,
                                                    .input = client},
                                     client, error);
    if (!done && is_shallow(push->mirror->host))
        g_prefix_error(error, "the remote may lack history that this shallow clone cannot send; "
                              "try 'git fetch --unshallow': ");
    return done != NULL;
}

/* With a @verdict, git connects at once but sends nothing until its hook has read a line there. */
static Task *start_git_push(const Push *push, Fd verdict, GError **error)
{
    g_auto(GStrv) environment = g_strdupv(push->mirror->environment);
    if (verdict) {
        g_autofree char *hooks = paths_data("gate/hooks");
        g_autofree char *hook = g_build_filename(hooks, "pre-push", NULL);
        /* git would pass over a hook that it cannot run. */
        if (access(hook, X_OK) < 0) {
            fail_errno(error, errno, "cannot run %s", hook);
            return NULL;
        }
        environment = git_environment_add(environment, "core.hooksPath", hooks);
    }

    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "git", "push", "--porcelain", "--no-follow-tags", "--no-signed",
                            "--recurse-submodules=no", push->dry_run ? "--dry-run" : "--no-dry-run",
                            MIRROR_REMOTE, NULL);
    json_each (update, push->updates) {
        g_autofree char *refspec =
            g_strconcat(json_get_text(update, "commit"), ":", json_get_text(update, "ref"), NULL);
        if (is_open(update))
            g_strv_builder_add(words, refspec);
    }
    g_auto(GStrv) argv = g_strv_builder_end(words);
    return task_start(
        &(TaskOptions){.argv = (const char **)argv, .environment = environment, .extra = verdict},
        error);
}

/* Connecting is most of a push, so the push and the question about the default branch connect side
 * by side. Returns NULL with no error if the answer ruled out an update. */
static Task *start_held_push(Push *push, GError **error)
{
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, error))
        return NULL;
    g_auto(Fd) heard = ends[0];
    g_auto(Fd) verdict = ends[1];
    size_t count = count_open(push);
    g_autoptr(Task) task = start_git_push(push, heard, error);
    if (!task || !spare_default_branch(push, error) || count_open(push) != count)
        return NULL;
    (void)fd_write_all(verdict, "\n", 1);
    return g_steal_pointer(&task);
}

/* @summary is "OLD..NEW", "[new branch]" or "[rejected] (REASON)". */
static void set_result(const Push *push, json_t *update, char flag, const char *summary)
{
    const char *parenthesis = strchr(summary, '(');
    g_autofree char *reason =
        pins_scrub(push->mirror->host, parenthesis ? parenthesis + 1 : summary);
    if (g_str_has_suffix(reason, ")"))
        reason[strlen(reason) - 1] = '\0';

    if (flag == ' ')
        json_take_text(update, "old", g_strndup(summary, strcspn(summary, ".")));
    if (flag == ' ' || flag == '*')
        json_set_text(update, "result", "ok");
    else if (flag == '=')
        json_set_text(update, "result", RESULT_UP_TO_DATE);
    else if (g_str_equal(reason, "non-fast-forward"))
        json_set_text(update, "result",
                      "not a fast-forward, and the gate never forces; add commits on top of the "
                      "remote branch, or push a new one");
    else
        json_set_text(update, "result", reason);
}

/* Lines of "FLAG\tCOMMIT:REF\tSUMMARY". */
static void read_results(const Push *push, const char *porcelain)
{
    json_each (update, push->updates) {
        g_autofree char *middle = g_strdup_printf(
            "\t%s:%s\t", json_get_text(update, "commit") ?: "", json_get_text(update, "ref"));
        const char *found = is_open(update) ? strstr(porcelain, middle) : NULL;
        if (!found || found == porcelain)
            continue;
        const char *rest = found + strlen(middle);
        g_autofree char *summary = g_strndup(rest, strcspn(rest, "\n"));
        set_result(push, update, found[-1], summary);
    }
}

static void relay_reply(const Push *push, const Task *task)
{
    g_autofree char *said = task_complaints(task);
    /* The agent's own git ends with this line too. */
    char *summary = g_strrstr(said, "error: failed to push some refs");
    if (summary)
        *summary = '\0';
    g_autofree char *reply = pins_scrub(push->mirror->host, said);
    channel_relay(push->mirror->client, STDERR_FILENO, reply, strlen(reply));
}

static bool send_on(Push *push, GError **error)
{
    if (push->question && task_has_exited(push->question) && !spare_default_branch(push, error))
        return false;
    g_autoptr(GError) start_error = NULL;
    g_autoptr(Task) task = push->question ? start_held_push(push, &start_error) : NULL;
    if (!task && !start_error && count_open(push) > 0)
        task = start_git_push(push, 0, &start_error);
    if (start_error) {
        g_propagate_error(error, g_steal_pointer(&start_error));
        return false;
    }
    if (!task)
        return true;

    (void)task_wait(task, push->mirror->client);
    relay_reply(push, task);
    g_autofree char *porcelain = task_output(task);
    read_results(push, porcelain);
    return true;
}

/* The agent is answered before the record is on disk, but under the lock that its readers take. */
static bool conclude(const Push *push, GError **error)
{
    g_autoptr(json_t) arrived = json_array();
    json_each (update, push->updates) {
        if (is_open(update))
            json_set_text(update, "result", "the remote did not confirm it");
        if (!push->dry_run && pushed_has_arrived(update))
            json_array_append(arrived, update);
    }
    const Mirror *mirror = push->mirror;
    g_auto(Fd) lock G_GNUC_UNUSED = gate_store_lock(mirror->host->store, NULL);
    (void)channel_send(mirror->client, json_pack("{sO}", "updates", push->updates), NULL);
    return json_array_size(arrived) == 0 ||
           pushed_record(mirror->host, mirror->remote, arrived, error);
}

static bool carry_out(Push *push, GError **error)
{
    judge(push);
    if (push->question && seems_to_update_default(push) && !spare_default_branch(push, error))
        return false;
    if (count_open(push) == 0)
        return true;

    /* It cannot send the commits between the mirror's newest and its own oldest. */
    if (is_shallow(push->mirror->host) && !mirror_fetch(push->mirror, error))
        return false;
    Fd lock = receive_pack(push, error) ? mirror_lock(push->mirror, error) : -1;
    if (lock < 0)
        return false;
    bool sent = send_on(push, error);
    mirror_unlock(push->mirror, lock);
    return sent;
}

static bool send_refs(const Mirror *mirror, GError **error)
{
    g_autofree char *listing =
        mirror_git(mirror, error, "for-each-ref", "--format=%(objectname) %(refname)", NULL);
    g_autofree char *refs = listing ? g_utf8_make_valid(listing, -1) : NULL;
    return refs && channel_send(mirror->client,
                                json_pack("{ssss}", "refs", refs, "object_format",
                                          json_get_text(mirror->host->pins, "object_format")),
                                error);
}

bool serve_push(const GateHost *host, Fd client, const json_t *request, GError **error)
{
    if (!serve_may_push(host, error))
        return false;
    const json_t *remote = pins_find(host, json_get_text(request, "remote"),
                                     json_get_text(request, "url"), true, error);
    g_auto(Push) push = {.mirror = remote ? mirror_open(host, remote, client, error) : NULL};
    if (!push.mirror ||
        (host->push != PUSH_ALL && !(push.question = mirror_ask_default(push.mirror, error))) ||
        !send_refs(push.mirror, error))
        return false;

    g_autoptr(json_t) wanted = channel_receive(client, REQUEST_LIMIT, error);
    if (!wanted || !request_check(wanted, error))
        return false;
    if (!g_str_equal(json_get_text(wanted, "do"), "push"))
        return fail(error, PULSAR_ERROR_INVALID, "only a push may follow a list");
    push.updates = json_object_get(wanted, "updates");
    push.offers = json_object_get(wanted, "offers");
    push.dry_run = json_get_bool(wanted, "dry_run");
    return carry_out(&push, error) && conclude(&push, error);
}
