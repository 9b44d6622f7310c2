#include "agent/sandbox/marks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/sandbox/beneath.h"
#include "agent/sandbox/git-config.h"
#include "agent/sandbox/search.h"
#include "base/error.h"

/* (version, root, [(path, kind, identity, detail)], [(repository, fingerprint)]) */
#define STORED_TYPE "(uaya(ayyayay)a(ayay))"
#define STORED_VERSION 1
#define STORED_LIMIT ((size_t)256 * 1024 * 1024)
#define FILE_LIMIT ((size_t)4 * 1024 * 1024)
#define WORKTREE_CONFIG "config.worktree"
#define LINK_DIGEST "-> "
#define ANY_FINGERPRINT ""

const char *const git_dir_parts[] = {"config", WORKTREE_CONFIG, "commondir", "hooks", NULL};

typedef struct {
    MarkKind kind;
    char *identity;
    char *detail; /* of what is held: its digest, or all the text of git's configuration */
} Mark;

struct Marks {
    char *root;
    GTree *paths;        /* Mark; a folder comes before what is in it */
    GTree *repositories; /* their fingerprints, and the targets of the symlinks in them */
};

static void mark_free(void *data)
{
    Mark *mark = data;
    g_free(mark->identity);
    g_free(mark->detail);
    g_free(mark);
}

Marks *marks_new(const char *root)
{
    Marks *marks = g_new(Marks, 1);
    *marks = (Marks){g_strdup(root), path_tree_new(mark_free), path_tree_new(g_free)};
    return marks;
}

void marks_free(Marks *marks)
{
    g_free(marks->root);
    g_tree_unref(marks->paths);
    g_tree_unref(marks->repositories);
    g_free(marks);
}

const char *marks_root(const Marks *marks)
{
    return marks->root;
}

/* An inode's number may be used again, but not with the same time of birth. NULL if it is gone. */
static char *identity_of(const char *path, bool with_changes)
{
    struct statx status;
    if (statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
        return NULL;
    struct statx_timestamp time = {0};
    if (!with_changes && (status.stx_mask & STATX_BTIME))
        time = status.stx_btime;
    else if (with_changes || !S_ISDIR(status.stx_mode))
        time = status.stx_ctime;
    return g_strdup_printf("%llu %lld.%u", status.stx_ino, time.tv_sec, time.tv_nsec);
}

/* Of a link or a file; empty for anything else. */
static char *digest_of(const char *path)
{
    g_autofree char *target = g_file_read_link(path, NULL);
    if (target)
        return g_strconcat(LINK_DIGEST, target, NULL);
    size_t size = 0;
    g_autofree char *bytes = file_read(path, FILE_LIMIT, &size, NULL);
    return bytes ? g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)bytes, size)
                 : g_strdup("");
}

static void add_to_fingerprint(GChecksum *sum, const char *path, bool by_content)
{
    g_autofree char *digest = by_content ? digest_of(path) : g_strdup("");
    g_autofree char *identity = *digest ? NULL : identity_of(path, true);
    g_autofree char *line = g_strconcat(path, "\n", digest, identity, NULL);
    g_checksum_update(sum, (const guchar *)line, (gssize)strlen(line) + 1);
}

/* Commits leave it as it is. */
static char *fingerprint_of(const char *repository)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *pointer = digest_of(repository);
    g_checksum_update(sum, (const guchar *)pointer, -1);
    for (const char *const *part = git_dir_parts; *part; part++) {
        g_autofree char *path = g_build_filename(repository, *part, NULL);
        add_to_fingerprint(sum, path, true);
        g_autoptr(GDir) hooks = g_dir_open(path, 0, NULL);
        for (const char *name; hooks && (name = g_dir_read_name(hooks));) {
            g_autofree char *hook = g_build_filename(path, name, NULL);
            if (!g_str_has_suffix(name, ".sample"))
                add_to_fingerprint(sum, hook, false);
        }
    }
    return g_strdup(g_checksum_get_string(sum));
}

static void insert(Marks *marks, const char *path, MarkKind kind, const char *identity,
                   const char *detail)
{
    Mark *mark = g_new(Mark, 1);
    *mark = (Mark){kind, g_strdup(identity ? identity : ""), g_strdup(detail ? detail : "")};
    g_tree_replace(marks->paths, g_strdup(path), mark);
}

void marks_add(Marks *marks, MarkKind kind, const char *path, const char *detail)
{
    const Mark *old = g_tree_lookup(marks->paths, path);
    if (old && old->kind == MARK_ABSENT && kind == MARK_ABSENT && !g_str_equal(old->detail, detail))
        detail = path; /* two things must not appear in it, so it must not appear at all */
    else if (old && (old->kind != MARK_FOLDER || kind == MARK_FOLDER))
        return;

    bool held = kind == MARK_HELD || kind == MARK_GIT_CONFIG;
    g_autofree char *identity = held ? identity_of(path, false) : NULL;
    g_autofree char *content = kind == MARK_GIT_CONFIG ? file_read(path, FILE_LIMIT, NULL, NULL)
                               : held                  ? digest_of(path)
                                                       : NULL;
    insert(marks, path, kind, identity, held ? content : detail);
}

void marks_add_repository(Marks *marks, const char *path, bool held)
{
    g_tree_replace(marks->repositories, g_strdup(path),
                   held ? g_strdup(ANY_FINGERPRINT) : fingerprint_of(path));
}

void marks_add_link(Marks *marks, const char *path)
{
    if (!g_tree_lookup(marks->repositories, path))
        g_tree_insert(marks->repositories, g_strdup(path), digest_of(path));
}

void marks_merge(Marks *marks, const Marks *later)
{
    path_tree_each (node, later->paths) {
        const Mark *mark = g_tree_node_value(node);
        if (!g_tree_lookup(marks->paths, g_tree_node_key(node)))
            insert(marks, g_tree_node_key(node), mark->kind, mark->identity, mark->detail);
    }
}

bool marks_save(const Marks *marks, const char *file, GError **error)
{
    GVariantBuilder paths;
    g_variant_builder_init(&paths, G_VARIANT_TYPE("a(ayyayay)"));
    path_tree_each (node, marks->paths) {
        const Mark *mark = g_tree_node_value(node);
        g_variant_builder_add(&paths, "(^ayy^ay^ay)", g_tree_node_key(node), mark->kind,
                              mark->identity, mark->detail);
    }
    GVariantBuilder repositories;
    g_variant_builder_init(&repositories, G_VARIANT_TYPE("a(ayay)"));
    path_tree_each (node, marks->repositories)
        g_variant_builder_add(&repositories, "(^ay^ay)", g_tree_node_key(node),
                              g_tree_node_value(node));

    g_autoptr(GVariant) stored = g_variant_ref_sink(g_variant_new(
        "(u^aya(ayyayay)a(ayay))", STORED_VERSION, marks->root, &paths, &repositories));
    return g_file_set_contents_full(
        file, g_variant_get_data(stored), (gssize)g_variant_get_size(stored),
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING, 0600, error);
}

Marks *marks_load(const char *file, GError **error)
{
    size_t size = 0;
    char *bytes = file_read(file, STORED_LIMIT, &size, error);
    if (!bytes)
        return NULL;
    g_autoptr(GVariant) stored = g_variant_ref_sink(
        g_variant_new_from_data(G_VARIANT_TYPE(STORED_TYPE), bytes, size, false, g_free, bytes));
    guint32 version = 0;
    const char *root = NULL;
    g_autoptr(GVariantIter) paths = NULL;
    g_autoptr(GVariantIter) repositories = NULL;
    g_variant_get(stored, "(u^&aya(ayyayay)a(ayay))", &version, &root, &paths, &repositories);
    if (version != STORED_VERSION || !g_path_is_absolute(root) ||
        !g_variant_is_normal_form(stored)) {
        fail(error, PULSAR_ERROR_INVALID,
             "%s is damaged; look over what the last session left in the project, then remove it",
             file);
        return NULL;
    }

    Marks *marks = marks_new(root);
    const char *path = NULL;
    const char *identity = NULL;
    const char *detail = NULL;
    guchar kind = 0;
    while (g_variant_iter_next(paths, "(^&ayy^&ay^&ay)", &path, &kind, &identity, &detail))
        insert(marks, path, kind, identity, detail);
    while (g_variant_iter_next(repositories, "(^&ay^&ay)", &path, &detail))
        g_tree_replace(marks->repositories, g_strdup(path), g_strdup(detail));
    return marks;
}

typedef struct {
    const Marks *marks;
    Fd root;
    char *const *writable;
    SandboxSay say;
    GError *error; /* the first */
} Sweep;

static const char *relative(const Sweep *sweep, const char *path)
{
    return path + MIN(strlen(sweep->marks->root) + 1, strlen(path));
}

static bool set_aside(Sweep *sweep, const char *path, const char *how)
{
    g_autofree char *aside = beneath_set_aside(sweep->root, relative(sweep, path));
    if (aside)
        sweep->say("%s %s during a sandboxed session, and could run commands outside; renamed it "
                   "to %s",
                   path, how, aside);
    else if (errno != ENOENT && errno != ENOTDIR && !sweep->error)
        fail_errno(&sweep->error, errno, "%s %s, and cannot be renamed", path, how);
    return aside;
}

/* Only the host can replace a mounted file, as `git config` does. But that ends the mount, so the
 * sandbox may have written to the new one. */
static bool is_unchanged(const char *path, const Mark *mark)
{
    g_autofree char *identity = identity_of(path, false);
    if (!identity || g_str_equal(identity, mark->identity))
        return true;
    g_autofree char *digest = digest_of(path);
    return mark->kind == MARK_HELD && *digest && g_str_equal(digest, mark->detail);
}

static GitConfig *parse_config(const char *git, const char *text)
{
    g_autofree char *file = NULL;
    g_auto(Fd) fd = g_file_open_tmp("pulsar-XXXXXX", &file, NULL);
    if (fd < 0)
        return NULL;
    GitConfig *config =
        fd_write_all(fd, text, strlen(text)) ? git_config_of_file(git, file, NULL) : NULL;
    (void)unlink(file);
    return config;
}

/* Leaves everyday changes alone. @old_text is NULL for a file that is new. */
static void sweep_git_config(Sweep *sweep, const char *path, const char *old_text)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    g_autofree char *git = path_find_program("git", sweep->writable);
    bool readable = git && S_ISREG(status.st_mode) && (size_t)status.st_size <= FILE_LIMIT;
    g_autoptr(GitConfig) before = readable ? parse_config(git, old_text ?: "") : NULL;
    g_autoptr(GitConfig) after = before ? git_config_of_file(git, path, NULL) : NULL;
    g_autofree char *risky = after ? git_config_risky_changes(before, after) : g_strdup("it");
    if (!risky || !set_aside(sweep, path, old_text ? "was replaced" : "was created") || !old_text)
        return;

    GString *text = g_string_new(old_text);
    if (after)
        git_config_append_additions(before, after, text);
    g_autoptr(GBytes) bytes = g_string_free_to_bytes(text);
    mode_t mode = 0600 | (readable ? status.st_mode & 0064 : 0);
    if (beneath_write(sweep->root, relative(sweep, path), bytes, mode))
        sweep->say("%s is back without the changes to %s; if they were yours, make them again",
                   path, risky);
    else if (!sweep->error)
        fail_errno(&sweep->error, errno, "cannot put %s back", path);
}

static void sweep_path(Sweep *sweep, const char *path, const Mark *mark)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    g_autofree char *target = S_ISLNK(status.st_mode) ? g_file_read_link(path, NULL) : NULL;
    if (mark->kind == MARK_GIT_CONFIG && !is_unchanged(path, mark))
        sweep_git_config(sweep, path, mark->detail);
    else if (mark->kind == MARK_ABSENT && g_str_has_suffix(path, "/" WORKTREE_CONFIG))
        sweep_git_config(sweep, path, NULL);
    else if (mark->kind == MARK_ABSENT && (target || lstat(mark->detail, &status) == 0))
        set_aside(sweep, path, "was created");
    else if ((mark->kind == MARK_FOLDER && target) ||
             (mark->kind == MARK_LINK && g_strcmp0(target, mark->detail) != 0) ||
             (mark->kind == MARK_HELD && !is_unchanged(path, mark)))
        set_aside(sweep, path, "was replaced");
}

/* Whether @git_dir is what `git worktree add` makes in a repository whose config and hooks are
 * held. Git then uses those. */
static bool is_linked_worktree(const Sweep *sweep, const char *git_dir)
{
    g_autofree char *common = g_canonicalize_filename("../..", git_dir);
    g_autofree char *file = g_build_filename(git_dir, "commondir", NULL);
    g_autoptr(GBytes) pointer = beneath_read(sweep->root, relative(sweep, file), PATH_MAX);
    g_autoptr(GBytes) usual = g_bytes_new_static("../..\n", strlen("../..\n"));
    return pointer && g_bytes_equal(pointer, usual) &&
           g_strcmp0(g_tree_lookup(sweep->marks->repositories, common), ANY_FINGERPRINT) == 0;
}

static void sweep_repository(Sweep *sweep, const char *path)
{
    const char *before = g_tree_lookup(sweep->marks->repositories, path);
    g_autofree char *now = before && *before ? fingerprint_of(path) : g_strdup(ANY_FINGERPRINT);
    if (g_strcmp0(before, now) == 0)
        return;

    const char *how = before ? "was changed" : "was created";
    if (search_is_dot_git(path)) {
        set_aside(sweep, path, how);
        return;
    }
    if (is_linked_worktree(sweep, path)) {
        g_autofree char *own_config = g_build_filename(path, WORKTREE_CONFIG, NULL);
        sweep_git_config(sweep, own_config, NULL);
        return;
    }
    /* Git knows a bare repository by its contents, whatever it is called. */
    for (const char *const *name = git_dir_parts; *name; name++) {
        g_autofree char *part = g_build_filename(path, *name, NULL);
        set_aside(sweep, part, before ? "is in a repository that was changed" : how);
    }
}

static void sweep_link(Sweep *sweep, const char *path)
{
    const char *before = g_tree_lookup(sweep->marks->repositories, path);
    g_autofree char *now = digest_of(path);
    if (g_str_has_prefix(now, LINK_DIGEST) && !search_is_dot_git(path) &&
        g_strcmp0(before, now) != 0)
        set_aside(sweep, path, before ? "was replaced" : "was created");
}

bool marks_sweep(const Marks *marks, const char *state, char *const *writable, SandboxSay say,
                 GError **error)
{
    g_auto(Fd) root = open(marks->root, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (root < 0)
        return errno == ENOENT || fail_errno(error, errno, "cannot open %s", marks->root);

    Sweep sweep = {marks, root, writable, say};
    g_autofree char *git_dir = g_build_filename(marks->root, ".git", NULL);
    g_autoptr(Search) search = search_new(marks->root, git_dir, state, &sweep.error);
    path_tree_each (node, marks->paths)
        sweep_path(&sweep, g_tree_node_key(node), g_tree_node_value(node));
    for (size_t i = 0; search && i < search->found->len; i++)
        sweep_repository(&sweep, search->found->pdata[i]);
    for (size_t i = 0; search && i < search->links->len; i++)
        sweep_link(&sweep, search->links->pdata[i]);

    if (sweep.error)
        g_propagate_error(error, sweep.error);
    return !sweep.error;
}
