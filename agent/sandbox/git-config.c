#include "agent/sandbox/git-config.h"

#include "base/run.h"

#define TIMEOUT_MS 20000
#define FILE_ORIGIN "file:"

#define MOST_NAMED 10

/* Matched against KEY=VALUE. */
#define EVERYDAY                                                                                   \
    "^(branch\\.[^=]+\\.(push)?remote=[\\w.-]+\\z"                                                 \
    "|(branch\\.[^=]+\\.(merge|rebase|description|[a-z-]+-base[a-z-]*|github-pr-[a-z-]+)"          \
    "|remote\\.[^=]+\\.(fetch|gh-resolved|prune|tagopt)|submodule\\.[^=]+\\.active"                \
    "|user\\.(name|email)|pull\\.(rebase|ff)|push\\.(default|autosetupremote|followtags)"          \
    "|fetch\\.prune|merge\\.(ff|conflictstyle)|rebase\\.auto(stash|squash)|rerere\\.enabled"       \
    "|core\\.(autocrlf|eol|filemode|ignorecase|quotepath|sparsecheckout(cone)?|untrackedcache)"    \
    "|index\\.sparse|extensions\\.worktreeconfig|maintenance\\.(auto|strategy)|color\\.[^=]+"      \
    "|gui\\.(wmstate|geometry)|lfs\\.(repositoryformatversion|[^=]+\\.(access|locksverify)))=)"
#define NETWORK_URL "^((https|ssh)://|\\w+@)\\w\\S*\\z"

/* Each setting is "ORIGIN\0KEY\nVALUE\0". */
static GitConfig *list(const char *const *argv, GError **error)
{
    char *text = argv[0] ? run_capture(argv, TIMEOUT_MS, NULL, error) : g_strdup("");
    if (!text)
        return NULL;

    GitConfig *config = g_new(GitConfig, 1);
    *config = (GitConfig){g_array_new(false, false, sizeof(GitSetting)), text};
    for (char *origin = text; *origin;) {
        char *key = origin + strlen(origin) + 1;
        char *next = key + strlen(key) + 1;
        char *value = strchrnul(key, '\n');
        if (*value)
            *value++ = '\0';
        const GitSetting setting = {
            g_str_has_prefix(origin, FILE_ORIGIN) ? origin + strlen(FILE_ORIGIN) : NULL, key,
            value};
        g_array_append_val(config->settings, setting);
        origin = next;
    }
    return config;
}

GitConfig *git_config_in_effect(const char *git, const char *folder, GError **error)
{
    return list((const char *[]){git, "-C", folder, "config", "-lz", "--show-origin", NULL}, error);
}

GitConfig *git_config_of_file(const char *git, const char *file, GError **error)
{
    return list(
        (const char *[]){git, "-C", "/", "config", "-lz", "--show-origin", "--file", file, NULL},
        error);
}

void git_config_free(GitConfig *config)
{
    g_array_unref(config->settings);
    g_free(config->text);
    g_free(config);
}

const char *git_config_get(const GitConfig *config, const char *key)
{
    for (size_t i = config->settings->len; i-- > 0;) {
        const GitSetting *setting = &g_array_index(config->settings, GitSetting, i);
        if (g_str_equal(setting->key, key))
            return setting->value;
    }
    return NULL;
}

char *git_config_path(const char *value, const char *folder)
{
    if (g_str_has_prefix(value, "~/"))
        return g_build_filename(g_get_home_dir(), value + 1, NULL);
    return g_build_filename(g_path_is_absolute(value) ? "/" : folder, value, NULL);
}

static void append_quoted(GString *out, const char *text, size_t size)
{
    g_autoptr(GString) quoted = g_string_new_len(text, (gssize)size);
    g_string_replace(quoted, "\\", "\\\\", 0);
    g_string_replace(quoted, "\"", "\\\"", 0);
    g_string_replace(quoted, "\n", "\\n", 0);
    g_string_append_printf(out, " \"%s\"", quoted->str);
}

static void append_setting(GString *out, const char *key, const char *value)
{
    const char *first = strchr(key, '.');
    const char *last = strrchr(key, '.');
    g_string_append_printf(out, "[%.*s", (int)(first - key), key);
    if (first != last)
        append_quoted(out, first + 1, (size_t)(last - first - 1));
    g_string_append_printf(out, "]\n\t%s =", last + 1);
    append_quoted(out, value, strlen(value));
    g_string_append_c(out, '\n');
}

void git_config_append_identity(const GitConfig *config, GString *out)
{
    /* Without its filter, Git LFS's large files would be committed whole. */
    static const char *const keys[] = {
        "user.name",           "user.email",
        "author.name",         "author.email",
        "committer.name",      "committer.email",
        "init.defaultbranch",  "core.autocrlf",
        "pull.rebase",         "pull.ff",
        "filter.lfs.clean",    "filter.lfs.smudge",
        "filter.lfs.required", "filter.lfs.process",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = git_config_get(config, keys[i]);
        if (value)
            append_setting(out, keys[i], value);
    }
}

/* A remote's address may come or go, but not change. @other is the version that it is not in. */
static bool is_everyday(const GRegex *everyday, const GitSetting *setting, const GitConfig *other,
                        bool is_new)
{
    /* With a = in the key, the pattern would see another key than git does. */
    if (strchr(setting->key, '='))
        return false;
    if (g_pattern_match_simple("remote.*.url", setting->key))
        return !git_config_get(other, setting->key) &&
               (!is_new || g_regex_match_simple(NETWORK_URL, setting->value, G_REGEX_RAW, 0));
    g_autofree char *line = g_strconcat(setting->key, "=", setting->value, NULL);
    return g_regex_match(everyday, line, 0, NULL);
}

/* The settings of @config that are @everyday, or else the others, in order. */
static GPtrArray *choose(const GitConfig *config, const GitConfig *other, bool is_new,
                         bool everyday)
{
    g_autoptr(GRegex) pattern = g_regex_new(EVERYDAY, G_REGEX_RAW, 0, NULL);
    GPtrArray *chosen = g_ptr_array_new();
    for (size_t i = 0; i < config->settings->len; i++) {
        GitSetting *setting = &g_array_index(config->settings, GitSetting, i);
        if (is_everyday(pattern, setting, other, is_new) == everyday)
            g_ptr_array_add(chosen, setting);
    }
    return chosen;
}

static gboolean is_same(const void *one, const void *other)
{
    const GitSetting *settings[] = {one, other};
    return g_str_equal(settings[0]->key, settings[1]->key) &&
           g_str_equal(settings[0]->value, settings[1]->value);
}

static void name_missing(GPtrArray *names, const GPtrArray *settings, GPtrArray *from)
{
    for (size_t i = 0; i < settings->len && names->len < MOST_NAMED; i++) {
        const GitSetting *setting = settings->pdata[i];
        if (!g_ptr_array_find_with_equal_func(from, setting, is_same, NULL) &&
            !g_ptr_array_find_with_equal_func(names, setting->key, g_str_equal, NULL))
            g_ptr_array_add(names, (char *)setting->key);
    }
}

char *git_config_risky_changes(const GitConfig *before, const GitConfig *after)
{
    g_autoptr(GPtrArray) old = choose(before, after, false, false);
    g_autoptr(GPtrArray) new = choose(after, before, true, false);
    bool same = old->len == new->len;
    for (size_t i = 0; same && i < old->len; i++)
        same = is_same(old->pdata[i], new->pdata[i]);
    if (same)
        return NULL;

    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, NULL, true);
    name_missing(names, new, old);
    name_missing(names, old, new);
    return names->len ? g_strjoinv(", ", (char **)names->pdata) : g_strdup("the order of settings");
}

void git_config_append_additions(const GitConfig *before, const GitConfig *after, GString *out)
{
    g_autoptr(GPtrArray) everyday = choose(after, before, true, true);
    for (size_t i = 0; i < everyday->len; i++) {
        const GitSetting *setting = everyday->pdata[i];
        if (git_config_get(before, setting->key))
            continue;
        if (out->len && out->str[out->len - 1] != '\n')
            g_string_append_c(out, '\n');
        append_setting(out, setting->key, setting->value);
    }
}
