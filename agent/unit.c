#include "agent/unit.h"

#include <errno.h>

#include "base/error.h"
#include "base/file.h"
#include "system/bus.h"

#define MANAGER "org.freedesktop.systemd1"
#define MANAGER_PATH "/org/freedesktop/systemd1"
#define MANAGER_TIMEOUT_MS 10000

/* Not an agent's: the user may open more windows of that terminal, and crash programs there. */
#define TERMINAL_UNIT_PREFIX "pulsar-terminal-"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sd_bus_error, sd_bus_error_free)

/* A unit on its way up, and what the manager has said of it. */
typedef struct {
    sd_bus *bus;
    sd_bus_message *request;
    char *name;
    char *path;

    bool started; /* its start job is over, for better or worse */
    bool ended;
    bool failed;
    int32_t status; /* of its main process */
} Unit;

static void unit_clear(Unit *unit)
{
    sd_bus_message_unref(unit->request);
    sd_bus_close_unref(unit->bus);
    g_free(unit->name);
    free(unit->path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unit, unit_clear)

static bool connect_manager(Unit *unit, GError **error)
{
    unit->bus = bus_open(BUS_MANAGER, MANAGER_TIMEOUT_MS, error);
    return unit->bus != NULL;
}

/* Leaves the request's list of properties open. */
static int begin_request(Unit *unit, const char *prefix, const char *type, const char *description)
{
    unit->name = g_strdup_printf("%s%08x.%s", prefix, g_random_int(), type);
    int result = sd_bus_path_encode(MANAGER_PATH "/unit", unit->name, &unit->path);
    if (result >= 0)
        result = sd_bus_message_new_method_call(unit->bus, &unit->request, MANAGER, MANAGER_PATH,
                                                MANAGER ".Manager", "StartTransientUnit");
    if (result >= 0)
        result = sd_bus_message_append(unit->request, "ss", unit->name, "fail");
    if (result >= 0)
        result = sd_bus_message_open_container(unit->request, 'a', "(sv)");
    if (result >= 0)
        result = sd_bus_message_append(unit->request, "(sv)(sv)(sv)", "Description", "s",
                                       description, "Slice", "s", "app.slice", "CollectMode", "s",
                                       "inactive-or-failed");
    return result;
}

static int open_property(sd_bus_message *request, const char *name, const char *type)
{
    int result = sd_bus_message_open_container(request, 'r', "sv");
    if (result >= 0)
        result = sd_bus_message_append(request, "s", name);
    return result < 0 ? result : sd_bus_message_open_container(request, 'v', type);
}

static int close_containers(sd_bus_message *request, int count)
{
    int result = 0;
    while (result >= 0 && count-- > 0)
        result = sd_bus_message_close_container(request);
    return result;
}

static int append_command(sd_bus_message *request, char **argv)
{
    int result = open_property(request, "ExecStartEx", "a(sasas)");
    if (result >= 0)
        result = sd_bus_message_open_container(request, 'a', "(sasas)");
    if (result >= 0)
        result = sd_bus_message_open_container(request, 'r', "sasas");
    if (result >= 0)
        result = sd_bus_message_append(request, "s", argv[0]);
    if (result >= 0)
        result = sd_bus_message_append_strv(request, argv);
    if (result >= 0)
        result = sd_bus_message_append(request, "as", 1, "no-env-expand");
    return result < 0 ? result : close_containers(request, 4);
}

static int append_service(sd_bus_message *request, const UnitService *service)
{
    /* ExitType: some terminals fork, and their first process leaves at once. */
    int result = sd_bus_message_append(request, "(sv)(sv)(sv)(sv)", "Type", "s", "exec", "ExitType",
                                       "s", "cgroup", "WorkingDirectory", "s", service->folder,
                                       "StandardErrorFileDescriptor", "h", service->stderr_fd);
    if (result >= 0)
        result = append_command(request, service->argv);
    if (result >= 0)
        result = open_property(request, "Environment", "as");
    if (result >= 0)
        result = sd_bus_message_append_strv(request, service->environment);
    return result < 0 ? result : close_containers(request, 2);
}

/* The unit is collected as soon as it fails, so the signal is all there is to read. */
static void note_properties(Unit *unit, sd_bus_message *signal)
{
    if (sd_bus_message_skip(signal, "s") < 0 ||
        sd_bus_message_enter_container(signal, 'a', "{sv}") < 0)
        return;
    const char *name = NULL;
    while (sd_bus_message_enter_container(signal, 'e', "sv") > 0 &&
           sd_bus_message_read(signal, "s", &name) > 0) {
        const char *state = "";
        if (g_str_equal(name, "ActiveState"))
            (void)sd_bus_message_read(signal, "v", "s", &state);
        else if (g_str_equal(name, "ExecMainStatus"))
            (void)sd_bus_message_read(signal, "v", "i", &unit->status);
        else
            (void)sd_bus_message_skip(signal, "v");
        (void)sd_bus_message_exit_container(signal);

        unit->failed |= g_str_equal(state, "failed");
        unit->ended |= unit->failed || (unit->started && g_str_equal(state, "inactive"));
    }
}

static void note_signal(Unit *unit, sd_bus_message *signal)
{
    const char *name = NULL;
    const char *outcome = NULL;
    if (sd_bus_message_is_signal(signal, NULL, "PropertiesChanged") &&
        g_str_equal(sd_bus_message_get_path(signal), unit->path)) {
        note_properties(unit, signal);
    } else if (sd_bus_message_is_signal(signal, NULL, "JobRemoved") &&
               sd_bus_message_read(signal, "uoss", NULL, NULL, &name, &outcome) > 0 &&
               g_str_equal(name, unit->name)) {
        unit->started = true;
        unit->failed |= !g_str_equal(outcome, "done");
    }
}

static void wait_until(Unit *unit, const bool *condition, int timeout_ms)
{
    int64_t deadline = g_get_monotonic_time() + timeout_ms * G_TIME_SPAN_MILLISECOND;
    for (int64_t left; !*condition && (left = deadline - g_get_monotonic_time()) > 0;) {
        g_autoptr(sd_bus_message) signal = NULL;
        int result = sd_bus_process(unit->bus, &signal);
        if (result == 0)
            result = sd_bus_wait(unit->bus, (uint64_t)left);
        if (result < 0 && result != -EINTR)
            return;
        if (signal)
            note_signal(unit, signal);
    }
}

/* @result is that of building the request. */
static bool send_request(Unit *unit, int result, GError **error)
{
    g_auto(sd_bus_error) refusal = SD_BUS_ERROR_NULL;
    if (result >= 0)
        result = close_containers(unit->request, 1);
    if (result >= 0)
        result = sd_bus_message_append(unit->request, "a(sa(sv))", 0);
    if (result >= 0)
        result = sd_bus_call(unit->bus, unit->request, 0, &refusal, NULL);
    if (result < 0)
        return fail(error, PULSAR_ERROR_FAILED, "the user manager did not start a unit: %s",
                    refusal.message ? refusal.message : g_strerror(-result));

    wait_until(unit, &unit->started, MANAGER_TIMEOUT_MS);
    return unit->started || fail(error, PULSAR_ERROR_FAILED,
                                 "the user manager did not start %s in time", unit->name);
}

bool unit_start_service(const UnitService *service, int grace_ms, GError **error)
{
    g_auto(Unit) unit = {0};
    if (!connect_manager(&unit, error))
        return false;
    int result = begin_request(&unit, TERMINAL_UNIT_PREFIX, "service", service->description);
    if (result >= 0)
        result = append_service(unit.request, service);
    if (!send_request(&unit, result, error))
        return false;

    wait_until(&unit, &unit.ended, grace_ms);
    return !unit.failed || fail(error, PULSAR_ERROR_FAILED, "it ended with status %d", unit.status);
}

char **unit_manager_environment(void)
{
    g_autoptr(sd_bus) bus = bus_open(BUS_MANAGER, BUS_TIMEOUT_MS, NULL);
    return bus_manager_list(bus, "Environment");
}

bool unit_enter_scope(const char *description, GError **error)
{
    g_autofree char *cgroup = file_read("/proc/self/cgroup", G_MAXUINT16, NULL, NULL);
    if (cgroup && strstr(cgroup, "/" AGENT_UNIT_PREFIX))
        return true;

    g_auto(Unit) unit = {0};
    if (!connect_manager(&unit, error))
        return false;
    /* PID 0 is the caller, whichever PID namespace it is in. */
    int result = begin_request(&unit, AGENT_UNIT_PREFIX, "scope", description);
    if (result >= 0)
        result = sd_bus_message_append(unit.request, "(sv)", "PIDs", "au", 1, 0);
    return send_request(&unit, result, error) &&
           (!unit.failed || fail(error, PULSAR_ERROR_FAILED, "%s failed to start", unit.name));
}
