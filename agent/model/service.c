#include "agent/model/service.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/model/gguf.h"
#include "agent/model/key.h"
#include "agent/model/port.h"
#include "agent/model/unit-file.h"
#include "base/error.h"
#include "base/file.h"
#include "base/run.h"
#include "report/announce/folders.h"
#include "system/bus.h"

#define TIMEOUT_MS 120000
#define POLL_INTERVAL (G_USEC_PER_SEC / 20)
#define QUIET_WAIT G_USEC_PER_SEC
#define LOAD_MINUTES 15
#define LOG_HINT "see 'journalctl --user -u " MODEL_UNIT "'"

#define HTTP_OK 200
#define HTTP_UNAUTHORIZED 401
#define HTTP_UNAVAILABLE 503

static bool systemctl(const char *verb, const char *unit, GError **error)
{
    const char *argv[] = {"systemctl", "--user", verb, unit, NULL};
    g_autofree char *output = run_capture(argv, TIMEOUT_MS, NULL, error);
    return output;
}

static sd_bus *open_manager(GError **error)
{
    return bus_open(BUS_MANAGER, TIMEOUT_MS / 4, error);
}

static char *active_state(GError **error)
{
    g_autoptr(sd_bus) bus = open_manager(error);
    return bus ? bus_unit_property(bus, MODEL_UNIT, "ActiveState", error) : NULL;
}

bool service_check_manager(GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *state = active_state(&cause);
    return state || fail(error, PULSAR_ERROR_NOT_FOUND,
                         "no user manager can run the model (%s); run this in your own login "
                         "session, not through su or sudo",
                         cause->message);
}

bool service_is_listening(const Model *model)
{
    g_autofree char *state = active_state(NULL);
    return g_strcmp0(state, "active") == 0 && port_is_ours(model->port);
}

static ServiceState ask_server(int port, const char *key, GError **error)
{
    int bare = port_is_ours(port) ? port_probe(port, NULL) : 0;
    int keyed = bare == HTTP_UNAUTHORIZED ? port_probe(port, key) : bare;
    if (keyed == 0 || keyed == HTTP_UNAVAILABLE)
        return SERVICE_LOADING;
    if (bare != HTTP_UNAUTHORIZED)
        fail(error, PULSAR_ERROR_DENIED,
             "the server on port %d does not ask for the key; see 'systemctl --user cat " MODEL_UNIT
             "'",
             port);
    else if (keyed != HTTP_OK)
        fail(error, PULSAR_ERROR_DENIED,
             "the server was started with another key; 'pulsar agent model on' restarts it");
    else
        return SERVICE_READY;
    return SERVICE_FAILED;
}

ServiceState service_state(const Model *model, GError **error)
{
    g_autofree char *key = model_key_read(error);
    g_autofree char *state = key ? active_state(error) : NULL;
    if (!state)
        return SERVICE_FAILED;
    if (g_str_equal(state, "failed")) {
        fail(error, PULSAR_ERROR_FAILED, "the server has failed; " LOG_HINT);
        return SERVICE_FAILED;
    }
    if (g_str_equal(state, "active"))
        return ask_server(model->port, key, error);
    return g_str_equal(state, "activating") ? SERVICE_LOADING : SERVICE_STOPPED;
}

bool service_stop(GError **error)
{
    g_autofree char *state = active_state(NULL);
    if (!state || g_str_equal(state, "inactive"))
        return true;
    if (!systemctl("stop", MODEL_UNIT, error))
        return false;
    /* It fails for a unit that is no longer loaded, and then there is nothing to reset. */
    (void)systemctl("reset-failed", MODEL_UNIT, NULL);
    return true;
}

typedef struct {
    char *unit;
    char *login_link;
    char *quadlet;
} Files;

static void files_clear(Files *files)
{
    g_free(files->unit);
    g_free(files->login_link);
    g_free(files->quadlet);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Files, files_clear)

/* The manager has not seen an XDG_CONFIG_HOME that a shell set. One from environment.d does not
 * move its own search path, but does reach Quadlet. */
static Files find_files(void)
{
    g_autoptr(sd_bus) bus = open_manager(NULL);
    g_auto(GStrv) environment = bus_manager_list(bus, "Environment") ?: g_get_environ();
    g_autofree char *config = folders_config_of(environment);

    /* The search path begins with a sibling of the user's folder, user.control. */
    g_auto(GStrv) search = bus_manager_list(bus, "UnitPath");
    g_autofree char *units = search && g_str_has_suffix(*search, "/user.control")
                                 ? g_canonicalize_filename("../user", *search)
                                 : g_build_filename(config, "systemd/user", NULL);
    return (Files){
        .unit = g_build_filename(units, MODEL_UNIT, NULL),
        .login_link = g_build_filename(units, "default.target.wants", MODEL_UNIT, NULL),
        .quadlet = g_build_filename(config, "containers/systemd/pulsar-model.container", NULL),
    };
}

static bool remove_files(const Files *files, GError **error)
{
    return file_remove(files->login_link, error) && file_remove(files->unit, error) &&
           file_remove(files->quadlet, error);
}

bool service_exists(void)
{
    g_auto(Files) files = find_files();
    return access(files.unit, F_OK) == 0 || access(files.quadlet, F_OK) == 0;
}

bool service_remove(GError **error)
{
    g_auto(Files) files = find_files();
    if (!service_stop(error) || !remove_files(&files, error))
        return false;
    /* With no manager running, there is none to tell. */
    (void)systemctl("daemon-reload", NULL, NULL);
    return true;
}

bool service_install(const Model *model, GError **error)
{
    g_auto(Files) files = find_files();
    g_autofree char *key_path = model_key_path();
    g_autofree char *text = unit_file_text(model, key_path, error);
    if (!text || !service_stop(error) || !remove_files(&files, error) ||
        !file_write(model->in_container ? files.quadlet : files.unit, text, 0644, error))
        return false;
    /* Enabling reloads too. Quadlet reads [Install] by itself. */
    return model->at_login && !model->in_container ? systemctl("enable", MODEL_UNIT, error)
                                                   : systemctl("daemon-reload", NULL, error);
}

/* llama.cpp names the cause first, and then each step that it made fail. */
static char *first_complaint(int64_t since)
{
    g_autofree char *start = g_strdup_printf("--since=@%" G_GINT64_FORMAT "us", since);
    const char *argv[] = {"journalctl", "--user", "--unit", MODEL_UNIT, "-qocat", start, NULL};
    g_autofree char *log = run_capture(argv, TIMEOUT_MS, NULL, NULL);
    g_auto(GStrv) pieces =
        g_regex_split_simple("^(?:[0-9.]+ [A-Z] )?(.*(?:error|failed|couldn't).*)$", log ? log : "",
                             G_REGEX_MULTILINE | G_REGEX_CASELESS | G_REGEX_RAW, 0);
    return pieces[0] ? g_strdup(pieces[1]) : NULL;
}

static bool await_ready(const Model *model, Say say, GError **error)
{
    int64_t start = g_get_monotonic_time();
    for (bool told = false;; g_usleep(POLL_INTERVAL)) {
        ServiceState state = service_state(model, error);
        int64_t waited = g_get_monotonic_time() - start;
        if (state == SERVICE_STOPPED)
            return fail(error, PULSAR_ERROR_FAILED, "the server has stopped; " LOG_HINT);
        if (state != SERVICE_LOADING)
            return state == SERVICE_READY;
        if (waited > LOAD_MINUTES * G_TIME_SPAN_MINUTE)
            return fail(error, PULSAR_ERROR_FAILED, "it was not ready in %d minutes; " LOG_HINT,
                        LOAD_MINUTES);
        if (waited > QUIET_WAIT && !told) {
            say("Loading %s", model->name);
            (void)fflush(stdout);
            told = true;
        }
    }
}

bool service_start(const Model *model, Say say, GError **error)
{
    ServiceState state = service_state(model, NULL);
    g_autofree char *key = model_key_read(error);
    if (state == SERVICE_READY || !key)
        return key;
    if (!service_check_manager(error) || (state != SERVICE_LOADING && !service_stop(error)))
        return false;
    if (state != SERVICE_LOADING && !port_is_free(model->port))
        return fail(error, PULSAR_ERROR_FAILED,
                    "port %d is taken; choose another with 'pulsar agent model on --port'",
                    model->port);

    /* The server may exit before its log has said why. */
    g_autofree char *file = gguf_check(model->file, error);
    if (!file)
        return false;

    int64_t since = g_get_real_time();
    g_autoptr(GError) cause = NULL;
    if (systemctl("start", MODEL_UNIT, &cause) && await_ready(model, say, &cause))
        return true;
    (void)systemctl("stop", MODEL_UNIT, NULL);
    g_autofree char *said = cause->code == PULSAR_ERROR_FAILED ? first_complaint(since) : NULL;
    return said ? fail(error, PULSAR_ERROR_FAILED, "cannot start %s: %s; " LOG_HINT, model->name,
                       said)
                : fail(error, PULSAR_ERROR_FAILED, "cannot start %s: %s", model->name,
                       cause->message);
}
