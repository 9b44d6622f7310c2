#include "agent/sandbox/survey.h"

#include <sys/stat.h>

#include "agent/sandbox/beneath.h"
#include "agent/sandbox/git-config.h"
#include "agent/sandbox/search.h"
#include "base/error.h"
#include "base/file.h"

#define MOST_LINKS 40    /* as in the kernel */
#define MOST_INCLUDES 10 /* as in git */
#define CONFIG_LIMIT ((size_t)4 * 1024 * 1024)

static const char *const agent_settings[] = {
    ".claude",        ".mcp.json",       ".codex",
    ".gemini",        ".opencode",       "opencode.json",
    "opencode.jsonc", ".aider.conf.yml", POLICY_REPOSITORY_FILE,
};

typedef struct {
    Sandbox *sandbox;
    const char *root;
    Marks *marks;
    const char *git;
    const char *hooks_path; /* set outside the repository, so for each one */
    bool holds_root;
} Survey;

static bool is_writable_inside(const Survey *survey, const char *path)
{
    g_autofree char *folder = g_strdup(path);
    while (path_is_within(folder, survey->root)) {
        const Mount *mount = g_tree_lookup(survey->sandbox->mounts, folder);
        if (mount && mount->kind != MOUNT_WRITABLE)
            return false;
        *strrchr(folder, '/') = '\0';
    }
    return true;
}

/* What is mounted, even on itself, cannot be renamed or removed. */
static void hold(Survey *survey, MarkKind kind, const char *path, const char *detail)
{
    bool is_root = g_str_equal(path, survey->root);
    if (is_root && kind == MARK_HELD && is_writable_inside(survey, path))
        survey->holds_root = true;
    if (is_root || !path_is_within(path, survey->root))
        return;
    GPtrArray *files = survey->sandbox->git_files;
    if (kind == MARK_GIT_CONFIG &&
        !g_ptr_array_find_with_equal_func(files, path, g_str_equal, NULL))
        g_ptr_array_add(files, g_strdup(path));
    if (!is_writable_inside(survey, path))
        return;
    marks_add(survey->marks, kind, path, detail);
    if (kind != MARK_ABSENT && kind != MARK_LINK)
        sandbox_mount(survey->sandbox, kind == MARK_FOLDER ? MOUNT_WRITABLE : MOUNT_READ_ONLY, path,
                      path);
    if (kind != MARK_HELD)
        return;
    /* Folders in it may have been pinned on the way to something else. */
    path_tree_each (node, survey->sandbox->mounts) {
        Mount *mount = g_tree_node_value(node);
        if (path_is_within(g_tree_node_key(node), path))
            mount->kind = MOUNT_READ_ONLY;
    }
}

/* Follows @path as the kernel would, and holds each step that is in the project: the last as
 * @kind. Folders on the way to nothing are only marked, since files cannot be moved across a
 * mount. */
static void protect(Survey *survey, const char *path, MarkKind kind)
{
    g_autofree char *real = g_strdup("/");
    g_autofree char *rest = g_strdup(path);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    for (unsigned links = 0; *rest && links < MOST_LINKS;) {
        const char *end = strchrnul(rest + 1, '/');
        g_autofree char *name = g_strndup(rest + 1, (size_t)(end - rest - 1));
        g_autofree char *step = g_canonicalize_filename(name, real);
        struct stat status;
        if (lstat(step, &status) < 0 || (*end && S_ISREG(status.st_mode))) {
            g_autofree char *whole = g_strconcat(step, end, NULL);
            hold(survey, MARK_ABSENT, step, whole);
            for (size_t i = 0; i < folders->len; i++)
                if (path_is_within(folders->pdata[i], survey->root))
                    marks_add(survey->marks, MARK_FOLDER, folders->pdata[i], NULL);
            return;
        }

        g_autofree char *target = S_ISLNK(status.st_mode) ? g_file_read_link(step, NULL) : NULL;
        char *next = target ? g_strconcat("/", target, end, NULL) : g_strdup(end);
        g_free(rest);
        rest = next;
        if (target) {
            links++;
            hold(survey, MARK_LINK, step, target);
            real[*target == '/' ? 1 : strlen(real)] = '\0';
        } else {
            g_ptr_array_add(folders, real);
            real = g_steal_pointer(&step);
        }
    }
    for (size_t i = 0; i < folders->len; i++)
        hold(survey, MARK_FOLDER, folders->pdata[i], NULL);
    if (!*rest)
        hold(survey, kind, real, NULL);
}

static void protect_in(Survey *survey, const char *folder, const char *name, MarkKind kind)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    protect(survey, path, kind);
}

/* A hook is often a link to a script in the tree. */
static void protect_hooks(Survey *survey, const char *folder)
{
    /* husky keeps stubs in .husky/_, which run the scripts beside it. */
    g_autofree char *hooks =
        g_strndup(folder, strlen(folder) - (g_str_has_suffix(folder, "/.husky/_") ? 2 : 0));
    protect(survey, hooks, MARK_HELD);
    g_autoptr(GDir) listing = g_dir_open(hooks, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *hook = g_build_filename(hooks, name, NULL);
        if (!g_str_has_suffix(name, ".sample") && g_file_test(hook, G_FILE_TEST_IS_SYMLINK))
            protect(survey, hook, MARK_HELD);
    }
}

static void protect_hooks_path(Survey *survey, const char *value, const char *checkout)
{
    g_autofree char *hooks = value && *value ? git_config_path(value, checkout) : NULL;
    if (hooks)
        protect_hooks(survey, hooks);
}

static bool is_include(const char *key)
{
    return g_str_equal(key, "include.path") || g_pattern_match_simple("includeif.*.path", key);
}

/* Protects what @file names, and so on. A condition that is false now may be true later. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by MOST_INCLUDES
static bool follow_config(Survey *survey, const char *file, const char *checkout, unsigned depth,
                          GError **error)
{
    /* Most files name nothing, and then git need not be started. */
    g_autofree char *text = file_read(file, CONFIG_LIMIT, NULL, NULL);
    if (!text || (!strcasestr(text, "include") && !strcasestr(text, "hookspath")))
        return true;
    if (depth > MOST_INCLUDES)
        return fail(error, PULSAR_ERROR_INVALID, "the includes in %s go round in a circle", file);

    g_autoptr(GitConfig) config = git_config_of_file(survey->git, file, error);
    g_autofree char *folder = g_path_get_dirname(file);
    for (size_t i = 0; config && i < config->settings->len; i++) {
        const GitSetting *setting = &g_array_index(config->settings, GitSetting, i);
        if (g_str_equal(setting->key, "core.hookspath"))
            protect_hooks_path(survey, setting->value, checkout);
        if (!is_include(setting->key))
            continue;
        g_autofree char *included = git_config_path(setting->value, folder);
        protect(survey, included, MARK_GIT_CONFIG);
        if (!follow_config(survey, included, checkout, depth + 1, error))
            return false;
    }
    return config;
}

static bool survey_git_dir(Survey *survey, const char *git_dir, const char *checkout, bool held,
                           GError **error)
{
    for (const char *const *name = git_dir_parts; *name; name++) {
        g_autofree char *part = g_build_filename(git_dir, *name, NULL);
        bool is_config = g_str_has_prefix(*name, "config");
        if (held && g_str_equal(*name, "hooks"))
            protect_hooks(survey, part);
        else if (held)
            protect(survey, part, is_config ? MARK_GIT_CONFIG : MARK_HELD);
        if (is_config && !follow_config(survey, part, checkout, 0, error))
            return false;
    }
    return true;
}

/* Git takes a linked worktree that it cannot see for a deleted one, and prunes its index and HEAD.
 * So inside, it is given a place that exists. */
static void keep_from_pruning(Survey *survey, const char *git_dir)
{
    g_autofree char *file = g_build_filename(git_dir, "gitdir", NULL);
    g_autofree char *text = file_read(file, PATH_MAX, NULL, NULL);
    g_autofree char *checkout = text ? g_canonicalize_filename(text, git_dir) : NULL;
    if (!checkout || path_is_within(checkout, survey->root) ||
        g_file_test(file, G_FILE_TEST_IS_SYMLINK))
        return;
    g_autofree char *stand_in =
        g_build_filename(SANDBOX_FOLDER, "outside", beneath_name(git_dir), ".git", NULL);
    sandbox_mount(survey->sandbox, MOUNT_TEXT, "", stand_in);
    sandbox_mount(survey->sandbox, MOUNT_TEXT, stand_in, file);
}

/* A clone that was added as a submodule keeps its git directory in the tree. */
static bool is_listed_submodule(const Survey *survey, const char *checkout)
{
    g_autofree char *parent = g_strdup(checkout);
    while (!g_str_equal(parent, survey->root)) {
        *strrchr(parent, '/') = '\0';
        g_autofree char *file = g_build_filename(parent, ".gitmodules", NULL);
        g_autofree char *text = file_read(file, CONFIG_LIMIT, NULL, NULL);
        if (!text)
            continue;
        g_autofree char *path = g_regex_escape_string(checkout + strlen(parent) + 1, -1);
        g_autofree char *line =
            g_strconcat("(?m)^\\s*(?i:path)\\s*=\\s*\"?", path, "\"?\\s*$", NULL);
        if (g_regex_match_simple(line, text, G_REGEX_RAW, 0))
            return true;
    }
    return false;
}

/* Other clones in the tree are compared afterwards, not mounted: a build must be able to delete
 * those that it fetched. */
static bool survey_repository(Survey *survey, const char *path, GError **error)
{
    const char *own = survey->sandbox->project->git_dir;
    bool is_checkout = search_is_dot_git(path);
    g_autofree char *checkout = is_checkout ? g_path_get_dirname(path) : g_strdup(path);
    g_autofree char *git_dir = is_checkout ? project_git_dir_of(checkout) : g_strdup(path);
    if (!git_dir)
        return true;

    bool is_top = is_checkout && g_str_equal(checkout, survey->root);
    bool is_plain = g_str_equal(path, git_dir);
    bool held = (own && path_is_within(git_dir, own)) ||
                (is_checkout && is_listed_submodule(survey, checkout));
    marks_add_repository(survey->marks, path, held && (is_plain || is_top));
    if (is_top && !is_plain)
        protect(survey, path, g_file_test(path, G_FILE_TEST_IS_DIR) ? MARK_FOLDER : MARK_HELD);
    if (held && !is_checkout)
        keep_from_pruning(survey, git_dir);
    if (is_checkout)
        protect_hooks_path(survey, survey->hooks_path, checkout);
    return survey_git_dir(survey, git_dir, checkout, held, error);
}

/* The user's own files lie in the project if it is their dotfiles. */
static void survey_user_config(Survey *survey, const GitConfig *config)
{
    const char *last = NULL;
    for (size_t i = 0; i < config->settings->len; i++) {
        const GitSetting *setting = &g_array_index(config->settings, GitSetting, i);
        if (!setting->file || !g_path_is_absolute(setting->file))
            continue;
        if (g_strcmp0(last, setting->file) != 0)
            protect(survey, setting->file, MARK_GIT_CONFIG);
        last = setting->file;
        if (g_str_equal(setting->key, "core.hookspath"))
            survey->hooks_path = setting->value;
        if (is_include(setting->key)) {
            g_autofree char *folder = g_path_get_dirname(setting->file);
            g_autofree char *included = git_config_path(setting->value, folder);
            protect(survey, included, MARK_GIT_CONFIG);
        }
    }
    g_autofree char *settings = policy_file(NULL);
    protect(survey, settings, MARK_HELD);
}

/* Without the user's list of what to ignore, `git add -A` would commit it. */
static void add_ignore_list(Sandbox *sandbox, const GitConfig *config)
{
    const char *named = git_config_get(config, "core.excludesfile");
    g_autofree char *file = named ? git_config_path(named, sandbox->project->root)
                                  : g_build_filename(g_get_user_config_dir(), "git/ignore", NULL);
    g_autofree char *real = path_resolve(file);
    g_autofree char *text = file_read(real, CONFIG_LIMIT, NULL, NULL);
    /* In the project, a sandbox could make it a link to any file. */
    if (!text || path_is_within(file, sandbox->project->root))
        return;
    sandbox_mount(sandbox, MOUNT_TEXT, text, SANDBOX_FOLDER "/gitignore");
    g_string_append(sandbox->git_config, "[core]\n\texcludesFile = " SANDBOX_FOLDER "/gitignore\n");
}

static void configure_git(Sandbox *sandbox, const GitConfig *config)
{
    git_config_append_identity(config, sandbox->git_config);
    /* `git switch` would try to note an upstream in the read-only config. */
    g_string_append(sandbox->git_config, "[branch]\n\tautoSetupMerge = false\n");
    /* It goes on in the background, where the session's end would kill it and leave its locks. */
    g_string_append(sandbox->git_config, "[maintenance]\n\tauto = false\n");
    /* A submodule's remote is not behind the gate, and a pull gives up if it cannot be reached. */
    g_string_append(sandbox->git_config, "[fetch]\n\trecurseSubmodules = false\n");

    /* These need a key or write the config, and only the environment overrides the repository. */
    static const char *const turned_off[] = {"commit.gpgsign", "tag.gpgsign", "push.gpgsign",
                                             "submodule.recurse"};
    unsigned count = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(turned_off); i++) {
        if (!git_config_get(config, turned_off[i]))
            continue;
        g_autofree char *key = g_strdup_printf("GIT_CONFIG_KEY_%u", count);
        g_autofree char *value = g_strdup_printf("GIT_CONFIG_VALUE_%u", count);
        g_autofree char *total = g_strdup_printf("%u", ++count);
        sandbox_setenv(sandbox, key, turned_off[i]);
        sandbox_setenv(sandbox, value, "false");
        sandbox_setenv(sandbox, "GIT_CONFIG_COUNT", total);
    }
}

static void survey_agent_settings(Survey *survey, const char *start)
{
    g_autofree char *folder = g_strdup(start);
    for (; path_is_within(folder, survey->root); *strrchr(folder, '/') = '\0')
        for (size_t i = 0; i < G_N_ELEMENTS(agent_settings); i++)
            protect_in(survey, folder, agent_settings[i], MARK_HELD);
}

Marks *survey_project(Sandbox *sandbox, const char *folder, GError **error)
{
    const Project *project = sandbox->project;
    bool read_only = sandbox->policy->value[POLICY_MODE] == SANDBOX_READ_ONLY;
    sandbox_mount(sandbox, read_only ? MOUNT_READ_ONLY : MOUNT_WRITABLE, project->root,
                  project->root);

    g_autofree char *git = path_find_program("git", sandbox->writable);
    g_autoptr(GitConfig) config = git_config_in_effect(git, project->root, error);
    if (!config)
        return NULL;
    configure_git(sandbox, config);
    add_ignore_list(sandbox, config);

    g_autoptr(Marks) marks = marks_new(project->root);
    Survey survey = {sandbox, project->root, marks, git};
    survey_agent_settings(&survey, folder);
    survey_user_config(&survey, config);
    if (read_only && !project->git_dir)
        return g_steal_pointer(&marks);

    /* Where nothing can change, only git's own files need listing. */
    g_autoptr(Search) search =
        search_new(read_only ? project->git_dir : project->root, project->git_dir,
                   read_only ? NULL : project->state, error);
    for (size_t i = 0; search && i < search->found->len; i++)
        if (!survey_repository(&survey, search->found->pdata[i], error))
            return NULL;
    for (size_t i = 0; search && i < search->links->len; i++)
        marks_add_link(marks, search->links->pdata[i]);
    if (survey.holds_root) {
        fail(error, PULSAR_ERROR_DENIED,
             "core.hooksPath or a link makes all of %s a folder of hooks or settings; give them a "
             "folder of their own, or use read-only mode",
             project->root);
        return NULL;
    }
    return search ? g_steal_pointer(&marks) : NULL;
}
