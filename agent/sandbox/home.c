#include "agent/sandbox/home.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/guide.h"
#include "agent/sandbox/beneath.h"
#include "base/error.h"
#include "base/paths.h"

#define FILE_LIMIT ((size_t)64 * 1024 * 1024)
#define LOGIN_LIMIT ((size_t)1024 * 1024)
#define NO_FILE "none"

typedef struct {
    const AgentKind *kind; /* or NULL */
    Fd folder;             /* each live session holds a shared lock on it */
    char *records;         /* on the host: for each login, the digest of what was copied in */
} Home;

/* A file of the agent's: on the host, and relative to the home inside. */
typedef struct {
    char *outside;
    char *inside;
} Twin;

static void twin_clear(Twin *twin)
{
    g_free(twin->outside);
    g_free(twin->inside);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Twin, twin_clear)

static Twin twin_of(const AgentKind *kind, const AgentPlace *place, const char *name)
{
    if (!place->usual)
        place = &kind->home;
    return (Twin){agent_place_path(place, name), g_build_filename(place->usual, name, NULL)};
}

static GBytes *read_outside(const char *path)
{
    size_t size = 0;
    char *bytes = file_read(path, FILE_LIMIT, &size, NULL);
    return bytes ? g_bytes_new_take(bytes, size) : NULL;
}

static char *digest_of(GBytes *bytes)
{
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : g_strdup(NO_FILE);
}

static json_t *parse_object(GBytes *bytes)
{
    g_autoptr(json_t) json =
        bytes ? json_loadb(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), 0, NULL) : NULL;
    return json_is_object(json) ? g_steal_pointer(&json) : NULL;
}

static bool copy_in(const Home *home, const Twin *twin, GBytes *bytes, GError **error)
{
    g_autoptr(GBytes) old = beneath_read(home->folder, twin->inside, FILE_LIMIT);
    if (!bytes)
        beneath_remove(home->folder, twin->inside);
    return !bytes || (old && g_bytes_equal(old, bytes)) ||
           beneath_write(home->folder, twin->inside, bytes, 0600) ||
           fail_errno(error, errno, "cannot copy %s into the sandbox", twin->outside);
}

/* Makers hand out a new token for each one used, so the host's is void once it was renewed inside.
 * Afterwards both sides hold the same. */
static bool exchange_login(const Home *home, const char *name, GError **error)
{
    g_auto(Twin) twin = twin_of(home->kind, &home->kind->login_place, name);
    g_autofree char *record = g_build_filename(home->records, name, NULL);
    g_autofree char *copied = file_read(record, LOGIN_LIMIT, NULL, NULL);
    g_autoptr(GBytes) outside = read_outside(twin.outside);
    g_autoptr(GBytes) inside = beneath_read(home->folder, twin.inside, LOGIN_LIMIT);
    g_autofree char *outside_digest = digest_of(outside);
    g_autofree char *inside_digest = digest_of(inside);

    g_autoptr(json_t) json = parse_object(inside);
    if (json && g_strcmp0(copied, outside_digest) == 0 && g_strcmp0(copied, inside_digest) != 0)
        return file_write(twin.outside, g_bytes_get_data(inside, NULL), 0600, error) &&
               file_write(record, inside_digest, 0600, error);
    return copy_in(home, &twin, outside, error) &&
           (g_strcmp0(copied, outside_digest) == 0 ||
            file_write(record, outside_digest, 0600, error));
}

static bool exchange_logins(const Home *home, GError **error)
{
    for (size_t i = 0; home->kind && home->kind->logins[i]; i++)
        if (!exchange_login(home, home->kind->logins[i], error))
            return false;
    return true;
}

/* Claude Code keeps the history and servers of every project in one file. */
static GBytes *without_other_projects(GBytes *bytes, const char *root)
{
    g_autoptr(json_t) json = parse_object(bytes);
    json_t *projects = json_object_get(json, "projects");
    if (!json_is_object(projects))
        return g_bytes_ref(bytes);
    const char *path = NULL;
    json_t *project = NULL;
    void *next = NULL;
    json_object_foreach_safe (projects, next, path, project)
        if (!path_is_within(path, root))
            json_object_del(projects, path);
    char *text = json_dumps(json, JSON_INDENT(2));
    return g_bytes_new_take(text, strlen(text));
}

static bool copy_settings(const Home *home, const AgentPlace *place, const char *const *names,
                          const char *root, GError **error)
{
    for (; *names; names++) {
        g_auto(Twin) twin = twin_of(home->kind, place, *names);
        g_autoptr(GBytes) whole = read_outside(twin.outside);
        bool is_state = g_str_equal(*names, ".claude.json");
        /* Someone who only ever works inside need not be welcomed each time. */
        if (is_state && !whole)
            continue;
        g_autoptr(GBytes) bytes =
            is_state ? without_other_projects(whole, root) : g_steal_pointer(&whole);
        if (!copy_in(home, &twin, bytes, error))
            return false;
    }
    return true;
}

/* Where the user has no such thing, @shipped stands in unless it is NULL. */
static void mount_extension(Sandbox *sandbox, const AgentPlace *place, const char *name,
                            const char *shipped)
{
    g_auto(Twin) twin = twin_of(sandbox->agent->kind, place, name);
    g_autofree char *inside = g_build_filename(sandbox->home, twin.inside, NULL);
    g_autofree char *folder = g_path_get_dirname(inside);
    g_autofree char *ours = shipped ? paths_data(shipped) : NULL;
    const char *source = access(twin.outside, F_OK) == 0 ? twin.outside : ours;
    const Mount *above = g_tree_lookup(sandbox->mounts, folder);
    if (source && access(source, F_OK) == 0 && (!above || above->kind != MOUNT_READ_ONLY))
        sandbox_mount(sandbox, MOUNT_READ_ONLY, source, inside);
}

static void mount_extensions(Sandbox *sandbox, const AgentKind *kind)
{
    for (const char *const *name = kind->extensions; *name; name++)
        mount_extension(sandbox, &kind->home, *name, NULL);
    for (const char *const *name = kind->other_skills; *name; name++)
        mount_extension(sandbox, &(AgentPlace){"HOME", "", ""}, *name, NULL);
    if (kind->guide)
        mount_extension(sandbox, &kind->home, kind->guide, GUIDE_FILE);
    if (kind->skills)
        mount_extension(sandbox, &kind->home, kind->skills, GUIDE_SKILLS);
}

static const char *inside_home(const Sandbox *sandbox, const char *path)
{
    g_autofree char *above = g_path_get_dirname(path);
    while (path_is_within(above, sandbox->home) && !g_tree_lookup(sandbox->mounts, above))
        *strrchr(above, '/') = '\0';
    return g_str_equal(above, sandbox->home) ? path + strlen(above) + 1 : NULL;
}

/* Their names would tell the next session of this project. */
static void remove_mount_points(const Sandbox *sandbox, const Home *home)
{
    path_tree_each (node, sandbox->mounts) {
        g_autofree char *path = g_strdup(inside_home(sandbox, g_tree_node_key(node)));
        for (char *end = path ? strchr(path, '\0') : NULL; end; end = strrchr(path, '/')) {
            *end = '\0';
            beneath_remove(home->folder, path);
        }
    }
}

static void home_end(Sandbox *sandbox, void *data)
{
    g_autofree Home *home = data;
    g_autofree char *records = home->records;
    g_autofree char *any_record = g_build_filename(records, "login", NULL);
    g_autoptr(GError) error = NULL;
    g_auto(Fd) lock = file_lock(any_record, &error);
    g_auto(Fd) folder = home->folder;
    if (lock < 0 || !exchange_logins(home, &error))
        sandbox->say("the login was not copied back: %s", error->message);
    /* Removing one would undo the mount in another session. */
    if (flock(folder, LOCK_EX | LOCK_NB) == 0)
        remove_mount_points(sandbox, home);
    (void)flock(folder, LOCK_UN);
}

bool home_add(Sandbox *sandbox, GError **error)
{
    const AgentKind *kind = sandbox->agent->kind;
    g_autofree char *name = g_uri_escape_string(sandbox->agent->name, NULL, false);
    g_strdelimit(name, ".", '_');
    g_autofree char *path = g_build_filename(g_get_user_data_dir(), "pulsar/sandbox", name, NULL);
    g_autofree char *logins = paths_state("logins");
    g_autofree char *records = g_build_filename(logins, name, NULL);
    g_autofree char *any_record = g_build_filename(records, "login", NULL);
    g_auto(Fd) lock = file_lock(any_record, error);
    if (lock < 0)
        return false;

    (void)g_mkdir_with_parents(path, 0700);
    (void)chmod(path, 0700);
    g_auto(Fd) folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || flock(folder, LOCK_SH) < 0)
        return fail_errno(error, errno, "cannot open %s", path);
    Home *home = g_new(Home, 1);
    *home = (Home){kind, g_steal_fd(&folder), g_steal_pointer(&records)};
    sandbox_at_end(sandbox, home_end, home);
    sandbox_mount(sandbox, MOUNT_WRITABLE, path, sandbox->home);
    if (!kind)
        return true;

    mount_extensions(sandbox, kind);
    const char *root = sandbox->project->root;
    return exchange_logins(home, error) &&
           copy_settings(home, &kind->home, kind->settings, root, error) &&
           copy_settings(home, &kind->mcp_place, kind->mcp_files, root, error);
}

bool home_make_mount_points(Sandbox *sandbox, GError **error)
{
    const Mount *home = g_tree_lookup(sandbox->mounts, sandbox->home);
    g_auto(Fd) folder = open(home->source, O_PATH | O_DIRECTORY | O_CLOEXEC);
    path_tree_each (node, sandbox->mounts) {
        const Mount *mount = g_tree_node_value(node);
        const char *path = inside_home(sandbox, g_tree_node_key(node));
        bool is_folder =
            mount->kind == MOUNT_EMPTY ||
            (mount->kind != MOUNT_TEXT && g_file_test(mount->source, G_FILE_TEST_IS_DIR));
        if (path && !beneath_make(folder, path, is_folder))
            return fail_errno(error, errno, "cannot create %s/%s", home->source, path);
    }
    return true;
}
