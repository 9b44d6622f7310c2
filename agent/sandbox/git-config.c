#include "agent/sandbox/git-config.h"

#include "base/error.h"
#include "base/run.h"

#define TIMEOUT_MS 20000
#define FILE_ORIGIN "file:"

/* Matched against KEY=VALUE. */
#define HARMLESS                                                                                    \
    "^(branch\\.[^=]+\\.((push)?remote=[\\w.-]+|(merge|rebase|description|[a-z-]+-base[a-z-]*)=.*)" \
    "|remote\\.[^=]+\\.(fetch|gh-resolved)=.*|user\\.(name|email)=.*)$"
#define NETWORK_REMOTE "^remote\\.[^=]+\\.url=((https|ssh)://|\\w+@)\\w[^\\s]*$"

/* Each setting is "ORIGIN\0KEY\nVALUE\0". */
static GitConfig *list(const char *const *argv, GError **error)
{
    g_autoptr(GError) cause = NULL;
    char *text = run_capture(argv, TIMEOUT_MS, NULL, &cause);
    if (!text && !g_error_matches(cause, PULSAR_ERROR, PULSAR_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }

    GitConfig *config = g_new(GitConfig, 1);
    *config = (GitConfig){g_array_new(false, false, sizeof(GitSetting)), text};
    for (char *origin = text; origin && *origin;) {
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

GitConfig *git_config_in_effect(const char *folder, GError **error)
{
    return list((const char *[]){"git", "-C", folder, "config", "-lz", "--show-origin", NULL},
                error);
}

GitConfig *git_config_of_file(const char *file, GError **error)
{
    return list(
        (const char *[]){"git", "-C", "/", "config", "-lz", "--show-origin", "--file", file, NULL},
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

void git_config_append_identity(const GitConfig *config, GString *out)
{
    static const char *const keys[] = {
        "user.name",       "user.email",         "author.name",   "author.email", "committer.name",
        "committer.email", "init.defaultbranch", "core.autocrlf", "pull.rebase",  "pull.ff",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = git_config_get(config, keys[i]);
        if (!value)
            continue;
        g_autoptr(GString) quoted = g_string_new(value);
        g_string_replace(quoted, "\\", "\\\\", 0);
        g_string_replace(quoted, "\"", "\\\"", 0);
        g_string_replace(quoted, "\n", "\\n", 0);
        const char *dot = strchr(keys[i], '.');
        g_string_append_printf(out, "[%.*s]\n\t%s = \"%s\"\n", (int)(dot - keys[i]), keys[i],
                               dot + 1, quoted->str);
    }
}

/* The lines that matter, in order. A remote that @before lacks may be added. */
static char *essence(const GitConfig *config, const GitConfig *before)
{
    g_autoptr(GRegex) harmless = g_regex_new(HARMLESS, G_REGEX_RAW | G_REGEX_DOTALL, 0, NULL);
    GString *lines = g_string_new(NULL);
    for (size_t i = 0; i < config->settings->len; i++) {
        const GitSetting *setting = &g_array_index(config->settings, GitSetting, i);
        g_autofree char *line = g_strconcat(setting->key, "=", setting->value, NULL);
        bool passes = g_regex_match(harmless, line, 0, NULL) ||
                      (g_regex_match_simple(NETWORK_REMOTE, line, G_REGEX_RAW, 0) &&
                       !git_config_get(before, setting->key));
        /* With a = in the key, the patterns would see another key than git does. */
        if (!passes || strchr(setting->key, '='))
            g_string_append_printf(lines, "%zu %zu %s\n", strlen(setting->key), strlen(line), line);
    }
    return g_string_free(lines, false);
}

bool git_config_change_is_harmless(const GitConfig *before, const GitConfig *after)
{
    g_autofree char *old = essence(before, before);
    g_autofree char *new = essence(after, before);
    return after->text && g_str_equal(old, new);
}
