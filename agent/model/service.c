#include "agent/model/service.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "agent/model/gguf.h"
#include "agent/model/key.h"
#include "agent/model/port.h"
#include "agent/model/unit-file.h"
#include "agent/unit.h"
#include "base/error.h"
#include "base/file.h"
#include "base/run.h"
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

static char *active_state(GError **error)
{
    g_autoptr(sd_bus) bus = bus_open(BUS_USER, TIMEOUT_MS / 10, error);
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

static char *login_link(void)
{
    g_autofree char *units = unit_manager_folder();
    return g_build_filename(units, "default.target.wants", MODEL_UNIT, NULL);
}

static bool remove_files(GError **error)
{
    g_autofree char *link = login_link();
    g_autofree char *unit = unit_file_path(false);
    g_autofree char *quadlet = unit_file_path(true);
    return file_remove(link, error) && file_remove(unit, error) && file_remove(quadlet, error);
}

bool service_exists(void)
{
    g_autofree char *unit = unit_file_path(false);
    g_autofree char *quadlet = unit_file_path(true);
    return access(unit, F_OK) == 0 || access(quadlet, F_OK) == 0;
}

bool service_remove(GError **error)
{
    if (!service_stop(error) || !remove_files(error))
        return false;
    /* With no manager running, there is none to tell. */
    (void)systemctl("daemon-reload", NULL, NULL);
    return true;
}

bool service_install(const Model *model, GError **error)
{
    g_autofree char *key_path = model_key_path();
    g_autofree char *path = unit_file_path(model->in_container);
    g_autofree char *text = unit_file_text(model, key_path, error);
    if (!text || !service_stop(error) || !remove_files(error) ||
        !file_write(path, text, 0644, error))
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
