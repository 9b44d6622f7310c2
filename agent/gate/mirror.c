#include "agent/gate/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <unistd.h>

#include "agent/gate/address.h"
#include "agent/gate/channel.h"
#include "agent/gate/request.h"
#include "agent/gate/store.h"
#include "base/error.h"

#define FETCHED_MARK "pulsar-fetched"
#define LOCK_POLL_MS 10
#define OPEN_FOLDERS 16
#define MOST_PACK_FILES 150
#define MOST_LOOSE_IN_SAMPLE 27
#define SYMBOLIC_BRANCH "ref: " BRANCH_PREFIX
#define NO_DEFAULT "pulsar-no-default"

static char **make_environment(const Mirror *mirror)
{
    static const char *const settings[][2] = {
        {"remote." MIRROR_REMOTE ".fetch", "+refs/heads/*:refs/heads/*"},
        {"remote." MIRROR_REMOTE ".fetch", "+refs/tags/*:refs/tags/*"},
        {"core.hooksPath", "/dev/null"},
        {"core.abbrev", "no"},
        {"color.ui", "never"},
        {"advice.pushUpdateRejected", "false"},
        {"uploadpack.allowFilter", "true"},
        {"uploadpack.allowAnySHA1InWant", "true"},
    };
    char **environment = gate_host_environment(mirror->host);
    json_each (setting, json_object_get(mirror->host->pins, "config"))
        environment = git_environment_add(environment, json_get_text(setting, "key"),
                                          json_get_text(setting, "value"));
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++)
        environment = git_environment_add(environment, settings[i][0], settings[i][1]);

    /* As typed, so that the user's pushInsteadOf applies; but a path must be absolute. */
    const char *location = json_get_text(mirror->remote, "location");
    environment = git_environment_add(
        environment, "remote." MIRROR_REMOTE ".url",
        g_path_is_absolute(location) ? location : json_get_text(mirror->remote, "url"));
    environment = g_environ_setenv(environment, "LANGUAGE", "C", true); /* its words are parsed */
    return g_environ_setenv(environment, "GIT_DIR", mirror->path, true);
}

char *mirror_git(const Mirror *mirror, GError **error, ...)
{
    g_autoptr(GPtrArray) argv = g_ptr_array_new_null_terminated(0, NULL, true);
    va_list words;
    va_start(words, error);
    for (const char *word = "git"; word; word = va_arg(words, const char *))
        g_ptr_array_add(argv, (void *)word);
    va_end(words);
    return task_run(
        &(TaskOptions){.argv = (const char **)argv->pdata, .environment = mirror->environment},
        mirror->client, error);
}

static int remove_lock_file(const char *path, G_GNUC_UNUSED const struct stat *status, int type,
                            G_GNUC_UNUSED struct FTW *place)
{
    if (type == FTW_F && g_str_has_suffix(path, ".lock"))
        (void)unlink(path);
    return 0;
}

Fd mirror_lock(const Mirror *mirror, GError **error)
{
    g_autofree char *path = g_build_filename(mirror->path, "pulsar-busy", NULL);
    (void)g_mkdir_with_parents(mirror->path, 0700);
    g_auto(Fd) lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool locked = false;
    while (lock >= 0 && !(locked = flock(lock, LOCK_EX | LOCK_NB) == 0) && errno == EWOULDBLOCK &&
           !channel_closed(mirror->client, LOCK_POLL_MS)) {
    }
    /* The file is not empty while it is held, so one found so was held by a process that was
     * killed, and git's own locks may have been left too. */
    if (locked && lseek(lock, 0, SEEK_END) > 0)
        (void)nftw(mirror->path, remove_lock_file, OPEN_FOLDERS, FTW_PHYS);
    if (!locked || ftruncate(lock, 1) < 0) {
        fail_errno(error, errno, "cannot lock the mirror");
        return -1;
    }
    return g_steal_fd(&lock);
}

static int count_object_files(const Mirror *mirror, const char *subfolder)
{
    g_autofree char *path = g_build_filename(mirror->path, "objects", subfolder, NULL);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    int count = 0;
    while (folder && g_dir_read_name(folder))
        count++;
    return count;
}

void mirror_unlock(const Mirror *mirror, Fd lock)
{
    /* Counted as `git gc --auto` does, to spare each request its start. */
    if (count_object_files(mirror, "pack") > MOST_PACK_FILES ||
        count_object_files(mirror, "17") > MOST_LOOSE_IN_SAMPLE)
        g_free(mirror_git(mirror, NULL, "gc", "--auto", "--quiet", NULL));
    if (!channel_closed(mirror->client, 0)) /* else git was cut short */
        (void)!ftruncate(lock, 0);
    fd_close(lock);
}

static bool fetch(const Mirror *mirror, GError **error)
{
    g_autofree char *done =
        mirror_git(mirror, error, "fetch", "--quiet", "--prune", "--no-tags", "--no-auto-gc",
                   "--no-write-fetch-head", "--no-recurse-submodules", MIRROR_REMOTE, NULL);
    return done != NULL;
}

bool mirror_fetch(Mirror *mirror, GError **error)
{
    if (mirror->is_new)
        return true;
    Fd lock = mirror_lock(mirror, error);
    if (lock < 0)
        return false;
    bool fetched = fetch(mirror, error);
    mirror_unlock(mirror, lock);
    return fetched;
}

static bool create(Mirror *mirror, const char *mark, GError **error)
{
    if (g_file_test(mark, G_FILE_TEST_EXISTS)) /* by another session, meanwhile */
        return true;
    channel_say(mirror->client, "first use of %s: the gate is making its mirror",
                json_get_text(mirror->remote, "name"));
    g_autofree char *made = mirror_git(
        mirror, error, "init", "--quiet", "--bare", "--template=", "--initial-branch=" NO_DEFAULT,
        "--object-format", json_get_text(mirror->host->pins, "object_format"), NULL);
    if (!made || !fetch(mirror, error))
        return false;

    g_autoptr(Task) question = mirror_ask_default(mirror, error);
    g_auto(GStrv) names = mirror_read_default(mirror, question, NULL, error);
    mirror->is_new = true;
    return names && file_write(mark, "", 0600, error);
}

Mirror *mirror_open(const GateHost *host, const json_t *remote, Fd client, GError **error)
{
    g_autofree char *location = address_strip(json_get_text(remote, "location"));
    g_autofree char *key = gate_store_key(location);
    g_autoptr(Mirror) mirror = g_new(Mirror, 1);
    *mirror = (Mirror){
        .host = host,
        .remote = remote,
        .client = client,
        .path = g_build_filename(host->store, "mirrors", key, NULL),
    };
    mirror->environment = make_environment(mirror);

    g_autofree char *mark = g_build_filename(mirror->path, FETCHED_MARK, NULL);
    if (g_file_test(mark, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&mirror);
    Fd lock = mirror_lock(mirror, error);
    if (lock < 0)
        return NULL;
    bool created = create(mirror, mark, error);
    mirror_unlock(mirror, lock);
    return created ? g_steal_pointer(&mirror) : NULL;
}

void mirror_free(Mirror *mirror)
{
    g_free(mirror->path);
    g_strfreev(mirror->environment);
    g_free(mirror);
}

Task *mirror_ask_default(const Mirror *mirror, GError **error)
{
    const char *argv[] = {"git",  "ls-remote",    "--symref", MIRROR_REMOTE,
                          "HEAD", "refs/heads/*", NULL};
    return task_start(&(TaskOptions){.argv = argv, .environment = mirror->environment}, error);
}

char *mirror_last_default(const Mirror *mirror)
{
    g_autofree char *path = g_build_filename(mirror->path, "HEAD", NULL);
    g_autofree char *head = file_read(path, REQUEST_LIMIT, NULL, NULL);
    if (!head || !g_str_has_prefix(head, SYMBOLIC_BRANCH) || strstr(head, NO_DEFAULT))
        return NULL;
    return g_strchomp(g_strdup(head + strlen(SYMBOLIC_BRANCH)));
}

char **mirror_read_default(const Mirror *mirror, Task *question, bool *is_empty, GError **error)
{
    g_autofree char *listing = task_finish(question, mirror->client, error);
    if (!listing)
        return NULL;
    if (is_empty)
        *is_empty = !*listing;

    /* HEAD comes first. Each symbolic ref has a line "ref: refs/heads/TARGET\tNAME". */
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_autofree char *target = NULL;
    char *rest = NULL;
    for (char *line = strtok_r(listing, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char *name = strchr(line, '\t');
        if (!name || !g_str_has_prefix(line, SYMBOLIC_BRANCH))
            continue;
        *name++ = '\0';
        line += strlen(SYMBOLIC_BRANCH);
        if (!target && g_str_equal(name, "HEAD")) {
            target = g_strdup(line);
            g_strv_builder_add(names, target);
        } else if (g_strcmp0(line, target) == 0 && g_str_has_prefix(name, BRANCH_PREFIX)) {
            g_strv_builder_add(names, name + strlen(BRANCH_PREFIX));
        }
    }

    g_autofree char *last = mirror_last_default(mirror);
    g_autofree char *ref = g_strconcat(BRANCH_PREFIX, target ?: NO_DEFAULT, NULL);
    if (g_strcmp0(last, target) != 0)
        g_free(mirror_git(mirror, NULL, "symbolic-ref", "HEAD", ref, NULL));
    return g_strv_builder_end(names);
}
