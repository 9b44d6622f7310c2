#include "base/settings.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/typed.h"

struct Settings {
    GPtrArray *lines;
};

typedef enum {
    VALUE_TEXT,
    VALUE_BOOLEAN,
    VALUE_COMMAND,
    VALUE_SECRET,
    VALUE_PATTERN,
} ValueType;

static const struct {
    const char *section; /* a glob */
    const char *key;
    ValueType type;
} known[] = {
    {"agent", "default", VALUE_TEXT},
    {"agent", "local", VALUE_BOOLEAN},
    {"agent ?*", "command", VALUE_COMMAND},
    {"agent ?*", "ask", VALUE_COMMAND},
    {"agent ?*", "label", VALUE_TEXT},
    {"terminal", "command", VALUE_COMMAND},
    {"notify", "without-agent", VALUE_BOOLEAN},
    {"report", "deep", VALUE_BOOLEAN},
    {"report", "debuginfod", VALUE_BOOLEAN},
    {"redact", "pattern", VALUE_PATTERN},
    {"redact", "value", VALUE_SECRET},
    {"sandbox", "enabled", VALUE_BOOLEAN},
    {"sandbox", "mode", VALUE_TEXT},
    {"sandbox", "network", VALUE_TEXT},
    {"sandbox", "push", VALUE_TEXT},
    {"sandbox", "allow", VALUE_TEXT},
    {"sandbox", "allow-rw", VALUE_TEXT},
    {"sandbox", "env", VALUE_TEXT},
};

static const char *const yes_words[] = {"true", "yes", "on", "1", NULL};
static const char *const no_words[] = {"false", "no", "off", "0", "", NULL};

static void setting_free(void *data)
{
    Setting *setting = data;
    g_free(setting->section);
    g_free(setting->key);
    g_free(setting->value);
    g_free(setting->file);
    g_free(setting);
}

Settings *settings_new(void)
{
    Settings *settings = g_new0(Settings, 1);
    settings->lines = g_ptr_array_new_with_free_func(setting_free);
    return settings;
}

void settings_free(Settings *settings)
{
    g_ptr_array_unref(settings->lines);
    g_free(settings);
}

static bool is_one_of(const char *value, const char *const *words)
{
    g_autofree char *lower = g_ascii_strdown(value, -1);
    return g_strv_contains(words, lower);
}

static bool is_quoted(const char *value)
{
    size_t length = strlen(value);
    return length >= 2 && strchr("\"'", *value) && value[length - 1] == *value;
}

/* A [redact] line that was misread would mask nothing, and nobody would notice. */
static bool check_unambiguous(const char *value, ValueType type, GError **error)
{
    bool may_have_comment = g_regex_match_simple("[ \t][#;]", value, G_REGEX_RAW, 0);
    if (type == VALUE_PATTERN && is_quoted(value))
        return fail(error, PULSAR_ERROR_INVALID,
                    "a pattern takes no quotes; to match them, put it all in (?:...)");
    if (may_have_comment && !is_quoted(value))
        return fail(error, PULSAR_ERROR_INVALID, "a comment needs a line of its own; %s",
                    type == VALUE_PATTERN ? "to match # or ; there, write [#] or [;]"
                                          : "if it is part of the value, put that in quotes");
    return true;
}

static bool accept_value(Setting *setting, ValueType type, GError **error)
{
    char *value = setting->value;
    if ((type == VALUE_SECRET || type == VALUE_PATTERN) && !check_unambiguous(value, type, error))
        return false;
    if (type != VALUE_COMMAND && is_quoted(value)) {
        size_t inner = strlen(value) - 2;
        memmove(value, value + 1, inner);
        value[inner] = '\0';
    }
    if (type == VALUE_BOOLEAN && !is_one_of(value, yes_words) && !is_one_of(value, no_words))
        return fail(error, PULSAR_ERROR_INVALID, "%s must be true or false", setting->key);
    if (type == VALUE_COMMAND && *value && !g_shell_parse_argv(value, NULL, NULL, NULL))
        return fail(error, PULSAR_ERROR_INVALID, "the command is empty or has an unclosed quote");
    return true;
}

static bool accept_setting(Setting *setting, GError **error)
{
    g_autoptr(GString) keys = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (!g_pattern_match_simple(known[i].section, setting->section))
            continue;
        if (g_str_equal(known[i].key, setting->key))
            return accept_value(setting, known[i].type, error);
        g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", known[i].key);
    }
    if (keys->len)
        return fail(error, PULSAR_ERROR_INVALID, "unknown key; [%s] takes: %s", setting->section,
                    keys->str);
    if (!*setting->section)
        return fail(error, PULSAR_ERROR_INVALID, "a [section] line must come first");
    return fail(error, PULSAR_ERROR_INVALID,
                "unknown section [%s]; there are: agent, agent NAME, terminal, notify, report, "
                "redact, sandbox",
                setting->section);
}

static char *canonical_name(const char *typed)
{
    return g_strstrip(g_ascii_strdown(typed, -1));
}

/* GKeyFile forgets line numbers and all but the last of a repeated key, so it gets one line at a
 * time. Updates @section, or adds a setting. */
static bool parse_line(Settings *settings, const Setting *place, const char *line, char **section,
                       GError **error)
{
    bool is_section = line[0] == '[';
    g_autofree char *text = g_strconcat(is_section ? "" : "[line]\n", line, NULL);
    g_autoptr(GKeyFile) parsed = g_key_file_new();
    /* Its own message quotes the line, which may hold a secret. */
    if (!g_key_file_load_from_data(parsed, text, -1, G_KEY_FILE_KEEP_TRANSLATIONS, NULL))
        return fail(error, PULSAR_ERROR_INVALID, "expected [section], key = value or # comment");

    g_autofree char *group = g_key_file_get_start_group(parsed);
    g_auto(GStrv) keys = g_key_file_get_keys(parsed, group, NULL, NULL);
    if (!keys[0]) {
        g_free(*section);
        *section = canonical_name(group);
        return true;
    }

    Setting *setting = g_new(Setting, 1);
    *setting = (Setting){
        .section = g_strdup(*section),
        .key = g_strdelimit(canonical_name(keys[0]), "_ ", '-'),
        .value = g_key_file_get_value(parsed, group, keys[0], NULL),
        .file = g_strdup(place->file),
        .line = place->line,
    };
    g_ptr_array_add(settings->lines, setting);
    return accept_setting(setting, error);
}

bool settings_parse(Settings *settings, const char *file, const char *text, GError **error)
{
    g_auto(GStrv) lines = typed_split(file, typed_skip_mark(text), error);
    if (!lines)
        return false;

    g_autofree char *section = g_strdup("");
    for (unsigned i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        const Setting place = {.file = (char *)file, .line = i + 1};
        bool says_something = *line && *line != '#' && *line != ';';
        if (says_something && !parse_line(settings, &place, line, &section, error)) {
            g_prefix_error(error, "%s, line %u: ", file, place.line);
            return false;
        }
    }
    return true;
}

/* The text of @file, after its lines were added. */
static char *add_file(Settings *settings, const char *file, GError **error)
{
    g_autofree char *text = typed_read(file, error);
    return text && settings_parse(settings, file, text, error) ? g_steal_pointer(&text) : NULL;
}

Settings *settings_load(GError **error)
{
    return settings_load_under(g_get_user_config_dir(), error);
}

Settings *settings_load_under(const char *config_home, GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *user_file = g_build_filename(config_home, "pulsar", "config", NULL);
    const char *files[] = {SETTINGS_SYSTEM_FILE, user_file};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *text = add_file(settings, files[i], error);
        if (!text)
            return NULL;
    }
    return g_steal_pointer(&settings);
}

Settings *settings_load_file(const char *file, GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *text = add_file(settings, file, error);
    return text ? g_steal_pointer(&settings) : NULL;
}

const Setting *settings_nth(const Settings *settings, size_t index)
{
    return index < settings->lines->len ? settings->lines->pdata[index] : NULL;
}

static const Setting *find_last(const Settings *settings, const char *section, const char *key,
                                const char *value)
{
    for (size_t i = settings->lines->len; i-- > 0;) {
        const Setting *setting = settings->lines->pdata[i];
        if (g_str_equal(setting->section, section) && g_str_equal(setting->key, key) &&
            (!value || g_str_equal(setting->value, value)))
            return setting;
    }
    return NULL;
}

const char *settings_get(const Settings *settings, const char *section, const char *key)
{
    const Setting *setting = find_last(settings, section, key, NULL);
    return setting && *setting->value ? setting->value : NULL;
}

bool settings_is_yes(const char *value)
{
    return is_one_of(value, yes_words);
}

bool settings_enabled(const Settings *settings, const char *section, const char *key)
{
    const char *value = settings_get(settings, section, key);
    return value && settings_is_yes(value);
}

char **settings_get_argv(const Settings *settings, const char *section, const char *key)
{
    const char *value = settings_get(settings, section, key);
    char **argv = NULL;
    if (value)
        (void)g_shell_parse_argv(value, NULL, &argv, NULL); /* checked when it was read */
    return argv;
}

/* Puts "@key = @value" in place of the last line for @key, or of the last that says @old if that is
 * given. With no such line it is added. A NULL @value takes the line out. */
static bool edit(const char *file, const char *section, const char *key, const char *old,
                 const char *value, GError **error)
{
    g_return_val_if_fail(!value || !strpbrk(value, "\r\n"), false);

    g_auto(Fd) lock = file_lock(file, error);
    if (lock < 0)
        return false;
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *text = add_file(settings, file, error);
    if (!text)
        return false;

    const char *line_end = strchr(text, '\r') ? "\r\n" : "\n";
    g_autofree char *line = value ? g_strconcat(key, " = ", value, line_end, NULL) : g_strdup("");
    g_autofree char *changed = NULL;
    const Setting *found = find_last(settings, section, key, old);
    if (found) {
        const char *start = text;
        for (unsigned i = 1; i < found->line; i++)
            start = strchrnul(start, '\n') + 1;
        const char *end = strchrnul(start, '\n');
        changed = g_strdup_printf("%.*s%s%s", (int)(start - text), text, line, *end ? end + 1 : "");
    } else if (value) {
        const char *gap = *text && !g_str_has_suffix(text, "\n") ? "\n" : "";
        changed = g_strdup_printf("%s%s[%s]%s%s", text, gap, section, line_end, line);
    }
    return !changed || file_write(file, changed, 0600, error);
}

bool settings_store(const char *section, const char *key, const char *value, GError **error)
{
    g_autofree char *file = paths_config("config");
    return settings_store_in(file, section, key, value, error);
}

bool settings_store_in(const char *file, const char *section, const char *key, const char *value,
                       GError **error)
{
    return edit(file, section, key, NULL, value, error);
}

bool settings_list_in(const char *file, const char *section, const char *key, const char *value,
                      bool listed, GError **error)
{
    return edit(file, section, key, value, listed ? value : NULL, error);
}
