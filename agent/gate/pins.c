#include "agent/gate/pins.h"

#include "agent/gate/address.h"
#include "agent/gate/store.h"
#include "agent/gate/task.h"
#include "base/error.h"

#define PINS_FILE "pins.json"

/* The {key, value} of each setting that `git config` lists with @option, in order. */
static json_t *list_config(char **environment, const char *option, GError **error)
{
    const char *argv[] = {"git", "config", option, "--includes", "--null", "--list", NULL};
    g_auto(Fd) listing = task_memory_file("");
    g_autofree char *done = task_run(
        &(TaskOptions){.argv = argv, .environment = environment, .output = listing}, -1, error);
    g_autoptr(GMappedFile) file = done ? g_mapped_file_new_from_fd(listing, false, error) : NULL;
    if (!file)
        return NULL;

    json_t *settings = json_array();
    const char *text = g_mapped_file_get_contents(file);
    for (size_t at = 0; at < g_mapped_file_get_length(file); at += strlen(text + at) + 1) {
        g_auto(GStrv) parts = g_strsplit(text + at, "\n", 2);
        if (parts[0] && g_utf8_validate(text + at, -1, NULL))
            json_array_append_new(
                settings, json_pack("{ssss}", "key", parts[0], "value", parts[1] ?: "true"));
    }
    return settings;
}

/* By the file's name: a repository's "commondir" could lead git to one that the sandbox wrote. */
static json_t *list_project_config(const GateHost *host, GError **error)
{
    if (!host->git_dir)
        return json_array();
    g_auto(GStrv) environment = gate_host_environment(host);
    g_autofree char *option = g_strconcat("--file=", host->git_dir, "/config", NULL);
    return list_config(environment, option, error);
}

static bool concerns_transport(const json_t *setting)
{
    static const char *const keys[] = {"credential.*", "http.*", "url.*", "core.sshcommand",
                                       "ssh.variant"};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (g_pattern_match_simple(keys[i], json_get_text(setting, "key")))
            return true;
    return false;
}

static bool has_item(const json_t *array, const json_t *wanted)
{
    json_each (item, array)
        if (json_equal(item, wanted))
            return true;
    return false;
}

/* A "gitdir:" condition may name the symlink by which the user's shell reached the project. */
static char *git_dir_as_reached(const GateHost *host)
{
    g_autofree char *folder = g_canonicalize_filename(".", NULL); /* follows $PWD */
    for (char *cut = NULL; (cut = strrchr(folder, '/')); *cut = '\0') {
        g_autofree char *git_dir = g_build_filename(folder, ".git", NULL);
        g_autofree char *real = path_resolve(git_dir);
        if (g_str_equal(real, host->git_dir))
            return g_steal_pointer(&git_dir);
    }
    return g_strdup(host->git_dir);
}

/* The user's settings that apply only in this project, by includeIf: often another SSH key. */
static json_t *list_conditional_config(const GateHost *host, GError **error)
{
    g_auto(GStrv) environment = gate_host_environment(host);
    g_autoptr(json_t) anywhere = list_config(environment, "--global", NULL);
    if (!anywhere || !host->git_dir) /* git fails if the user has no file */
        return json_array();

    g_autofree char *git_dir = git_dir_as_reached(host);
    environment = g_environ_setenv(environment, "GIT_DIR", git_dir, true);
    g_autoptr(json_t) here = list_config(environment, "--global", error);
    json_t *settings = here ? json_array() : NULL;
    json_each (setting, here)
        if (!has_item(anywhere, setting))
            json_array_append(settings, setting);
    return settings;
}

static char *remote_name(const json_t *setting, const char *suffix)
{
    const char *key = json_get_text(setting, "key");
    size_t around = strlen("remote.") + strlen(suffix);
    if (!g_str_has_prefix(key, "remote.") || !g_str_has_suffix(key, suffix) ||
        strlen(key) <= around)
        return NULL;
    return g_strndup(key + strlen("remote."), strlen(key) - around);
}

static bool has_push_url(const json_t *settings, const char *name)
{
    json_each (setting, settings) {
        g_autofree char *other = remote_name(setting, ".pushurl");
        if (g_strcmp0(other, name) == 0)
            return true;
    }
    return false;
}

static json_t *list_remotes(const json_t *settings)
{
    json_t *remotes = json_array();
    json_each (setting, settings) {
        g_autofree char *fetched = remote_name(setting, ".url");
        g_autofree char *pushed = remote_name(setting, ".pushurl");
        const char *url = json_get_text(setting, "value");
        if ((fetched || pushed) && *url && !strchr(url, '\n'))
            json_array_append_new(remotes,
                                  json_pack("{sssssb}", "name", fetched ?: pushed, "url", url,
                                            "push", pushed || !has_push_url(settings, fetched)));
    }
    return remotes;
}

/* Applies url.*.insteadOf, and takes a relative path from the project. */
static bool locate(const GateHost *host, const json_t *config, json_t *remote, GError **error)
{
    g_auto(GStrv) environment = gate_host_environment(host);
    json_each (setting, config)
        environment = git_environment_add(environment, json_get_text(setting, "key"),
                                          json_get_text(setting, "value"));
    environment = git_environment_add(environment, "remote.gate.url", json_get_text(remote, "url"));
    const char *argv[] = {"git", "ls-remote", "--get-url", "gate", NULL};
    g_autofree char *location =
        task_run(&(TaskOptions){.argv = argv, .environment = environment}, -1, error);
    if (!location)
        return false;

    location[strcspn(location, "\n")] = '\0';
    g_autofree char *path = address_local_path(location);
    g_autofree char *absolute = path ? g_canonicalize_filename(path, host->project) : NULL;
    json_take_text(remote, "location", g_utf8_make_valid(absolute ?: location, -1));
    return true;
}

static char *config_checksum(const GateHost *host)
{
    g_autofree char *path = host->git_dir ? g_build_filename(host->git_dir, "config", NULL) : NULL;
    g_autofree char *text = path ? file_read(path, GIT_CONFIG_LIMIT, NULL, NULL) : NULL;
    return gate_store_key(text ?: "");
}

static bool save_seen(GateHost *host, const json_t *settings, GError **error)
{
    g_autoptr(json_t) remotes = list_remotes(settings);
    g_autoptr(json_t) pinned = json_deep_copy(json_object_get(host->pins, "remotes"));
    json_each (remote, pinned)
        json_object_del(remote, "location");

    json_t *urls = json_array();
    json_each (remote, remotes) {
        g_autofree char *url = address_strip(json_get_text(remote, "url"));
        json_array_append_new(urls, json_text(url));
    }
    g_autofree char *checksum = config_checksum(host);
    json_object_set_new(host->pins, "seen",
                        json_pack("{sssosb}", "checksum", checksum, "urls", urls, "changed",
                                  !json_equal(remotes, pinned)));
    return gate_store_write(host->store, PINS_FILE, host->pins, error);
}

bool pins_renew(GateHost *host, GError **error)
{
    g_autoptr(json_t) settings = list_project_config(host, error);
    g_autoptr(json_t) all = settings ? list_conditional_config(host, error) : NULL;
    if (!all)
        return false;
    json_array_extend(all, settings);

    const char *format = "sha1";
    g_autoptr(json_t) config = json_array();
    json_each (setting, all) {
        if (concerns_transport(setting))
            json_array_append(config, setting);
        else if (g_str_equal(json_get_text(setting, "key"), "extensions.objectformat"))
            format = json_get_text(setting, "value");
    }
    g_autoptr(json_t) remotes = list_remotes(settings);
    json_each (remote, remotes)
        if (!locate(host, config, remote, error))
            return false;

    json_decref(host->pins);
    host->pins = json_pack("{sisOsOss}", "format", 1, "remotes", remotes, "config", config,
                           "object_format", format);
    return save_seen(host, settings, error);
}

bool pins_load(GateHost *host, GError **error)
{
    host->pins = gate_store_read(host->store, PINS_FILE, error);
    if (!host->pins)
        return false;
    if (json_object_size(host->pins) == 0)
        return pins_renew(host, error);

    /* Most starts find the file as it was, and run no git. */
    g_autofree char *checksum = config_checksum(host);
    if (g_strcmp0(checksum, json_get_text(json_object_get(host->pins, "seen"), "checksum")) == 0)
        return true;
    g_autoptr(json_t) settings = list_project_config(host, error);
    return settings && save_seen(host, settings, error);
}

bool pins_outdated(const GateHost *host)
{
    return json_get_bool(json_object_get(host->pins, "seen"), "changed");
}

/* A credential helper or SSH configuration that is kept in the project would be the agent's. */
static bool check_config(const GateHost *host, GError **error)
{
    json_each (setting, json_object_get(host->pins, "config")) {
        if (gate_host_is_named_in(host, json_get_text(setting, "value")))
            return fail(error, PULSAR_ERROR_DENIED,
                        "git's %s names a file that the sandbox can write; the user can move it "
                        "out of the project and run 'pulsar agent sandbox repin'",
                        json_get_text(setting, "key"));
    }
    return true;
}

const json_t *pins_find(const GateHost *host, const char *name, const char *url, bool push,
                        GError **error)
{
    const json_t *found = NULL;
    json_each (remote, json_object_get(host->pins, "remotes")) {
        g_autofree char *shown = address_strip(json_get_text(remote, "url"));
        if (g_str_equal(shown, url) && (!push || json_get_bool(remote, "push")) &&
            (!found || g_str_equal(json_get_text(remote, "name"), name)))
            found = remote;
    }
    if (!found) {
        fail(error, PULSAR_ERROR_DENIED,
             "%s is not among the remotes pinned for this project; if they have changed, the "
             "user can run 'pulsar agent sandbox repin' outside the sandbox",
             url);
        return NULL;
    }
    const char *location = json_get_text(found, "location");
    if (g_path_is_absolute(location) && gate_host_exposes(host, location)) {
        fail(error, PULSAR_ERROR_DENIED,
             "the sandbox can write to %s, so git on the host will not trust it", url);
        return NULL;
    }
    return check_config(host, error) ? found : NULL;
}

const json_t *pins_current_urls(const GateHost *host)
{
    return json_object_get(json_object_get(host->pins, "seen"), "urls");
}

char *pins_scrub(const GateHost *host, const char *text)
{
    g_autoptr(GPtrArray) secrets = g_ptr_array_new_with_free_func(g_free);
    json_each (remote, json_object_get(host->pins, "remotes"))
        address_add_secrets(json_get_text(remote, "location"), secrets);
    json_each (setting, json_object_get(host->pins, "config")) {
        const char *last_word = strrchr(json_get_text(setting, "value"), ' ');
        if (g_str_has_suffix(json_get_text(setting, "key"), ".extraheader") && last_word &&
            last_word[1])
            g_ptr_array_add(secrets, g_strdup(last_word + 1));
    }

    g_autofree char *stripped = address_strip(text);
    g_autoptr(GString) scrubbed = g_string_new(stripped);
    for (size_t i = 0; i < secrets->len; i++)
        g_string_replace(scrubbed, secrets->pdata[i], "<secret>", 0);
    return g_utf8_make_valid(scrubbed->str, -1);
}
