#include "agent/gate/pushed.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "agent/gate/address.h"
#include "agent/gate/request.h"
#include "agent/gate/store.h"
#include "agent/gate/task.h"
#include "base/error.h"

#define PUSHED_FILE "pushed.json"

/* It outlasts a session that is killed, for the next one to finish. */
#define UPSTREAMS_FILE "upstreams.json"

#define MOST_REMEMBERED 2000

bool pushed_has_arrived(const json_t *update)
{
    const char *result = json_get_text(update, "result");
    return g_str_equal(result, "ok") || g_str_equal(result, RESULT_UP_TO_DATE);
}

bool pushed_record(const GateHost *host, const json_t *remote, const json_t *updates,
                   GError **error)
{
    g_autoptr(json_t) pushed = gate_store_read(host->store, PUSHED_FILE, error);
    g_autoptr(json_t) upstreams =
        pushed ? gate_store_read(host->store, UPSTREAMS_FILE, error) : NULL;
    if (!upstreams)
        return false;

    g_autofree char *url = address_strip(json_get_text(remote, "url"));
    json_each (update, updates) {
        const char *branch = json_get_text(update, "ref") + strlen(BRANCH_PREFIX);
        const char *source = json_get_text(update, "source") ?: "";
        source += g_str_has_prefix(source, BRANCH_PREFIX) ? strlen(BRANCH_PREFIX) : strlen(source);
        json_t *entry = json_pack("{ssssssssss}", "branch", branch, "source", source, "remote",
                                  json_get_text(remote, "name"), "url", url, "commit",
                                  json_get_text(update, "commit"));
        json_object_del(pushed, branch); /* so that the oldest come first */
        json_object_set_new(pushed, branch, entry);
        /* As inside, the first push of a branch decides. */
        if (branch_name_is_valid(source) && !json_object_get(upstreams, source))
            json_object_set(upstreams, source, entry);
    }
    while (json_object_size(pushed) > MOST_REMEMBERED)
        json_object_del(pushed, json_object_iter_key(json_object_iter(pushed)));
    return gate_store_write(host->store, PUSHED_FILE, pushed, error) &&
           gate_store_write(host->store, UPSTREAMS_FILE, upstreams, error);
}

json_t *pushed_find(const GateHost *host, const char *name, GError **error)
{
    g_auto(Fd) lock = gate_store_lock(host->store, error);
    g_autoptr(json_t) pushed = lock >= 0 ? gate_store_read(host->store, PUSHED_FILE, error) : NULL;
    json_t *found = NULL;
    const char *branch = NULL;
    json_t *entry = NULL;
    json_object_foreach (pushed, branch, entry)
        if (g_strcmp0(json_get_text(entry, "source"), name) == 0)
            found = entry;
    found = json_object_get(pushed, name) ?: found;
    if (pushed && !found)
        fail(error, PULSAR_ERROR_DENIED,
             "%s has not been pushed through the gate; run 'git push' first", name);
    return json_incref(found);
}

char *pushed_describe_upstreams(json_t *upstreams, const char *settings)
{
    g_autofree char *lines = g_strconcat("\n", settings, NULL);
    GString *text = g_string_new(NULL);
    const char *local = NULL;
    json_t *entry = NULL;
    json_object_foreach (upstreams, local, entry) {
        g_autofree char *merge_key = g_strdup_printf("\nbranch.%s.merge=", local);
        g_autofree char *remote_key =
            g_strdup_printf("\nremote.%s.", json_get_text(entry, "remote"));
        if (strstr(lines, merge_key) || !strstr(lines, remote_key))
            continue;
        g_autofree char *name = git_config_quote(local);
        g_autofree char *remote = git_config_quote(json_get_text(entry, "remote"));
        g_autofree char *branch = git_config_quote(json_get_text(entry, "branch"));
        g_string_append_printf(
            text, "\n[branch \"%s\"]\n\tremote = \"%s\"\n\tmerge = \"" BRANCH_PREFIX "%s\"\n", name,
            remote, branch);
    }
    return g_string_free(text, false);
}

/* `git config` would put a new file in its place, which takes the old one's read-only mount away
 * from any other session on the project. So this appends, under git's lock. */
static bool append_config(const char *path, const char *text, GError **error)
{
    g_autofree char *lock_path = g_strconcat(path, ".lock", NULL);
    g_auto(Fd) lock = open(lock_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (lock < 0)
        return fail_errno(error, errno, "cannot create %s", lock_path);
    g_auto(Fd) file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
    bool written = (file >= 0 && fd_write_all(file, text, strlen(text))) ||
                   fail_errno(error, errno, "cannot write %s", path);
    (void)unlink(lock_path);
    return written;
}

static bool set_upstreams(const GateHost *host, const char *pending, GError **error)
{
    g_auto(Fd) lock = gate_store_lock(host->store, error);
    g_autoptr(json_t) upstreams =
        lock >= 0 ? gate_store_read(host->store, UPSTREAMS_FILE, error) : NULL;
    if (!upstreams)
        return false;

    g_autofree char *path = g_build_filename(host->git_dir, "config", NULL);
    g_auto(GStrv) environment = gate_host_environment(host);
    const char *argv[] = {"git", "config", "--file", path, "--includes", "--list", NULL};
    g_autofree char *settings =
        task_run(&(TaskOptions){.argv = argv, .environment = environment}, -1, error);
    g_autofree char *text = settings ? pushed_describe_upstreams(upstreams, settings) : NULL;
    if (!text || (*text && !append_config(path, text, error)))
        return false;
    (void)unlink(pending);
    return true;
}

bool pushed_set_upstreams(const GateHost *host, GError **error)
{
    g_autofree char *pending = g_build_filename(host->store, UPSTREAMS_FILE, NULL);
    if (!host->git_dir || !g_file_test(pending, G_FILE_TEST_EXISTS) ||
        set_upstreams(host, pending, error))
        return true;
    g_prefix_error(error, "the pushed branches have no upstream yet: ");
    return false;
}
