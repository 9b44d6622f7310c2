#include "agent/add/registration.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/add/jsonc.h"
#include "agent/add/toml.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

#define SERVER "pulsar"
#define TOML_SECTION "mcp_servers"
#define TOML_TABLE TOML_SECTION "." SERVER
#define EMPTY_JSON "{\n}\n"
#define SETTINGS_LIMIT ((size_t)256 * 1024 * 1024)
#define LOCK_PATIENCE (5 * G_TIME_SPAN_SECOND)
#define LOCK_RETRY (20 * G_TIME_SPAN_MILLISECOND)

static bool is_toml(const char *file)
{
    return g_str_has_suffix(file, ".toml");
}

static const char *section_of(const AgentKind *kind)
{
    if (kind->mcp_form == MCP_FORM_CODEX)
        return TOML_SECTION;
    return kind->mcp_form == MCP_FORM_OPENCODE ? "mcp" : "mcpServers";
}

static const char *empty_text(const char *file)
{
    return is_toml(file) ? "" : EMPTY_JSON;
}

/* A file that is missing or blank reads as one with no settings. */
static char *read_settings(const char *file, GError **error)
{
    if (access(file, F_OK) < 0 && errno == ENOENT) {
        if (!g_file_test(file, G_FILE_TEST_IS_SYMLINK))
            return g_strdup(empty_text(file));
        fail(error, PULSAR_ERROR_INVALID, "%s is a link to a file that is missing", file);
        return NULL;
    }
    size_t size = 0;
    g_autofree char *text = file_read(file, SETTINGS_LIMIT, &size, error);
    if (text && strlen(text) != size) {
        fail(error, PULSAR_ERROR_INVALID, "%s has NUL bytes (UTF-16?); save it as UTF-8", file);
        return NULL;
    }
    if (text && !is_toml(file) && strspn(text, " \t\r\n") == size)
        return g_strdup(EMPTY_JSON);
    return g_steal_pointer(&text);
}

/* Its lines in TOML, its value in JSON. NULL with no error if there is none. */
static json_t *current_entry(const char *file, const char *section, GError **error)
{
    g_autofree char *text = read_settings(file, error);
    if (!text)
        return NULL;
    if (is_toml(file)) {
        g_autofree char *lines = toml_table_lines(text, TOML_TABLE);
        if (!toml_is_complete(text))
            fail(error, PULSAR_ERROR_INVALID, "%s ends inside a string, array or table", file);
        else if (toml_assigns(text, section))
            fail(error, PULSAR_ERROR_INVALID,
                 "%s has %s as an inline table; give each server a [%s.NAME] section", file,
                 section, section);
        return *lines ? json_text(lines) : NULL;
    }

    g_autoptr(json_t) root = jsonc_parse(text, error);
    const json_t *servers = json_object_get(root, section);
    if (!root)
        g_prefix_error(error, "cannot understand %s: ", file);
    else if (servers && !json_is_object(servers))
        fail(error, PULSAR_ERROR_INVALID, "%s in %s is not an object", section, file);
    return json_incref(json_object_get(servers, SERVER));
}

bool registration_exists_in(const char *section, const char *file, GError **error)
{
    g_autoptr(json_t) entry = current_entry(file, section, error);
    return entry;
}

bool registration_exists(const AgentKind *kind, const char *file, GError **error)
{
    return registration_exists_in(section_of(kind), file, error);
}

/* Some agents strip the server's environment, and without the user's settings it would redact
 * less. Empty where the usual folders are in use. */
static json_t *needed_environment(void)
{
    static const char *const names[] = {"XDG_CONFIG_HOME", "XDG_STATE_HOME"};
    json_t *variables = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (g_getenv(names[i]) && g_path_is_absolute(g_getenv(names[i])))
            json_set_text(variables, names[i], g_getenv(names[i]));
    return variables;
}

/* flatpak-spawn passes on only the variables it is told to, and itself needs the session bus. */
static void leave_toolbox(GStrvBuilder *words, json_t *environment)
{
    g_strv_builder_add_many(words, "flatpak-spawn", "--host", NULL);
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (environment, name, value) {
        g_autofree char *option = g_strdup_printf("--env=%s=%s", name, json_string_value(value));
        g_strv_builder_add(words, option);
    }
    json_object_clear(environment);
    json_object_set_new(environment, "XDG_RUNTIME_DIR", json_format("/run/user/%u", getuid()));
}

/* JSON's strings and arrays are TOML's too. */
static void append_toml_table(GString *lines, const char *name, json_t *members)
{
    g_string_append_printf(lines, "%s[%s]", lines->len ? "\n" : "", name);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (members, key, value) {
        g_autofree char *spelled = json_dumps(value, JSON_ENCODE_ANY);
        /* A path that is not UTF-8 must stay so, for the receipt to refuse it. */
        g_string_append_printf(lines, "\n%s = %s", key, spelled ? spelled : "\xff");
    }
}

static json_t *new_entry(McpForm form, bool in_toolbox)
{
    g_autoptr(json_t) environment = needed_environment();
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (in_toolbox)
        leave_toolbox(words, environment);
    if (!json_object_size(environment))
        g_clear_pointer(&environment, json_decref);

    /* By its full path: an agent's PATH may lack Pulsar, or have the editor of the same name. */
    g_autofree char *pulsar = paths_program(PROGRAM_PULSAR);
    g_strv_builder_add_many(words, pulsar, "mcp", NULL);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    if (form == MCP_FORM_OPENCODE)
        return json_pack("{ss so sO*}", "type", "local", "command",
                         json_from_strv((const char **)argv), "environment", environment);

    g_autoptr(json_t) entry =
        json_pack("{ss* so so}", "type", form == MCP_FORM_CLAUDE ? "stdio" : NULL, "command",
                  json_text(argv[0]), "args", json_from_strv((const char **)argv + 1));
    if (form != MCP_FORM_CODEX) {
        if (environment)
            json_object_set(entry, "env", environment);
        return g_steal_pointer(&entry);
    }

    g_autoptr(GString) lines = g_string_new(NULL);
    append_toml_table(lines, TOML_TABLE, entry);
    if (environment)
        append_toml_table(lines, TOML_TABLE ".env", environment);
    return json_text(lines->str);
}

json_t *registration_plan_entry(const char *item_kind, const char *file, const char *section,
                                json_t *entry)
{
    g_autofree char *text = read_settings(file, NULL);
    g_autoptr(json_t) root = text && !is_toml(file) ? jsonc_parse(text, NULL) : NULL;
    return json_pack("{ss so ss so sb sb}", "kind", item_kind, "path", json_text(file), "section",
                     section, "entry", entry, "new_file", access(file, F_OK) < 0, "new_section",
                     root && !json_object_get(root, section));
}

json_t *registration_plan(const AgentKind *kind, const char *file, bool in_toolbox)
{
    return registration_plan_entry("server", file, section_of(kind),
                                   new_entry(kind->mcp_form, in_toolbox));
}

static char *with_entry(const char *text, const json_t *item)
{
    const char *section = json_get_text(item, "section");
    json_t *entry = json_object_get(item, "entry");
    if (json_is_string(entry))
        return toml_append(text, json_string_value(entry));
    /* Not by the plan's new_section: a running agent may have written the file since. */
    g_autoptr(json_t) root = jsonc_parse(text, NULL);
    const json_t *present = json_object_get(root, section);
    if (!root || json_object_get(present, SERVER))
        return NULL;
    if (present)
        return jsonc_insert(text, (const char *[]){section, SERVER, NULL}, entry);
    g_autoptr(json_t) servers = json_pack("{sO}", SERVER, entry);
    return jsonc_insert(text, (const char *[]){section, NULL}, servers);
}

static char *without_entry(const char *text, const json_t *item)
{
    const char *section = json_get_text(item, "section");
    if (json_is_string(json_object_get(item, "entry")))
        return toml_remove(text, TOML_TABLE);
    g_autoptr(json_t) root = jsonc_parse(text, NULL);
    bool whole_section =
        json_get_bool(item, "new_section") && json_object_size(json_object_get(root, section)) == 1;
    return root ? jsonc_remove(text, (const char *[]){section, whole_section ? NULL : SERVER, NULL})
                : NULL;
}

typedef char *(*Change)(const char *text, const json_t *item);

static bool rewrite(const json_t *item, Change change, GError **error)
{
    const char *file = json_get_text(item, "path");
    g_autofree char *text = read_settings(file, error);
    if (!text)
        return false;
    /* Replacing a file takes no leave to write it, so that is looked at here. */
    struct stat status;
    if (stat(file, &status) == 0 && !(status.st_mode & S_IWUSR))
        return fail(error, PULSAR_ERROR_DENIED, "%s is read-only", file);
    g_autofree char *changed = change(text, item);
    if (!changed)
        return fail(error, PULSAR_ERROR_FAILED, "%s changed meanwhile; try again", file);
    /* A link in its place is the user's, who has moved the file among their dotfiles. */
    if (json_get_bool(item, "new_file") && g_str_equal(changed, empty_text(file)) &&
        !g_file_test(file, G_FILE_TEST_IS_SYMLINK))
        return file_remove(file, error);
    return file_write(file, changed, 0600, error);
}

/* A running Claude Code rewrites its file often, and holds the folder FILE.lock meanwhile. Returns
 * that folder, or NULL if it cannot be had: one that stays was left by a killed process. */
static char *take_claudes_lock(const char *file)
{
    g_autofree char *lock = g_strconcat(file, ".lock", NULL);
    gint64 deadline = g_get_monotonic_time() + LOCK_PATIENCE;
    while (mkdir(lock, 0700) < 0) {
        if (errno != EEXIST || g_get_monotonic_time() > deadline)
            return NULL;
        g_usleep(LOCK_RETRY);
    }
    return g_steal_pointer(&lock);
}

static bool edit(const json_t *item, Change change, GError **error)
{
    const char *file = json_get_text(item, "path");
    g_autofree char *lock =
        g_str_has_suffix(file, "/.claude.json") ? take_claudes_lock(file) : NULL;
    bool done = rewrite(item, change, error);
    if (lock)
        (void)rmdir(lock);
    return done;
}

bool registration_make(const json_t *item, GError **error)
{
    return edit(item, with_entry, error);
}

bool registration_is_readable(const json_t *item, GError **error)
{
    const char *section = json_get_text(item, "section");
    g_autoptr(GError) fault = NULL;
    if (!section || access(json_get_text(item, "path"), F_OK) < 0 ||
        registration_exists_in(section, json_get_text(item, "path"), &fault) || !fault)
        return true;
    g_propagate_error(error, g_steal_pointer(&fault));
    return false;
}

bool registration_is_intact(const json_t *item)
{
    const char *section = json_get_text(item, "section");
    g_autoptr(json_t) entry =
        section ? current_entry(json_get_text(item, "path"), section, NULL) : NULL;
    /* jsonc_parse() reads every number as a real. */
    g_autofree char *spelled = json_dumps(json_object_get(item, "entry"), JSON_ENCODE_ANY);
    g_autoptr(json_t) made =
        spelled ? json_loads(spelled, JSON_DECODE_ANY | JSON_DECODE_INT_AS_REAL, NULL) : NULL;
    return json_equal(entry, made);
}

bool registration_undo(const json_t *item, GError **error)
{
    return edit(item, without_entry, error);
}
