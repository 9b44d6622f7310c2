#include "system/bus.h"

#include <errno.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/paths.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(sd_bus_error, sd_bus_error_free)

const BusObject bus_daemon = {
    "org.freedesktop.DBus",
    "/org/freedesktop/DBus",
    "org.freedesktop.DBus",
};

const BusObject bus_systemd = {
    "org.freedesktop.systemd1",
    "/org/freedesktop/systemd1",
    "org.freedesktop.systemd1.Manager",
};

static int open_kind(sd_bus **bus, BusKind kind)
{
    if (kind == BUS_SYSTEM)
        return sd_bus_open_system(bus);
    if (kind == BUS_USER && g_getenv("DBUS_SESSION_BUS_ADDRESS"))
        return sd_bus_open_user(bus);

    g_autofree char *folder = paths_user_runtime();
    g_autofree char *escaped = g_uri_escape_string(folder, "/", false);
    g_autofree char *address =
        g_strdup_printf("unix:path=%s/%s", escaped, kind == BUS_USER ? "bus" : "systemd/private");
    int result = sd_bus_new(bus);
    if (result >= 0)
        result = sd_bus_set_address(*bus, address);
    if (result >= 0)
        result = sd_bus_set_bus_client(*bus, kind == BUS_USER);
    return result < 0 ? result : sd_bus_start(*bus);
}

/* sd_bus_call() would wait 90 s for the handshake, whatever timeout it was given. */
static int await_handshake(sd_bus *bus, int64_t deadline)
{
    int result = 0;
    while (result >= 0 && sd_bus_is_ready(bus) <= 0) {
        int64_t left = deadline - g_get_monotonic_time();
        if (left <= 0)
            return -ETIMEDOUT;
        result = sd_bus_process(bus, NULL);
        if (result == 0)
            result = sd_bus_wait(bus, (uint64_t)left);
    }
    return result;
}

sd_bus *bus_open(BusKind kind, int timeout_ms, GError **error)
{
    static const char *const names[] = {
        [BUS_SYSTEM] = "system bus", [BUS_USER] = "session bus", [BUS_MANAGER] = "user manager"};
    int64_t timeout = timeout_ms * G_TIME_SPAN_MILLISECOND;
    g_autoptr(sd_bus) bus = NULL;
    int result = open_kind(&bus, kind);
    if (result >= 0)
        result = sd_bus_set_method_call_timeout(bus, (uint64_t)timeout);
    if (result >= 0)
        result = await_handshake(bus, g_get_monotonic_time() + timeout);
    if (result < 0) {
        fail_errno(error, result, "cannot reach the %s", names[kind]);
        return NULL;
    }
    return g_steal_pointer(&bus);
}

sd_bus_message *bus_send(sd_bus *bus, sd_bus_message *call, GError **error)
{
    g_auto(sd_bus_error) refusal = SD_BUS_ERROR_NULL;
    sd_bus_message *reply = NULL;
    int result = sd_bus_call(bus, call, 0, &refusal, &reply);
    if (result < 0)
        fail(error, PULSAR_ERROR_FAILED, "cannot ask %s: %s", sd_bus_message_get_destination(call),
             refusal.message ? refusal.message : g_strerror(-result));
    return reply;
}

sd_bus_message *bus_call(sd_bus *bus, const BusObject *object, const char *method, GError **error,
                         const char *types, ...)
{
    g_autoptr(sd_bus_message) call = NULL;
    int result = sd_bus_message_new_method_call(bus, &call, object->name, object->path,
                                                object->interface, method);
    if (result >= 0 && types) {
        va_list arguments;
        va_start(arguments, types);
        result = sd_bus_message_appendv(call, types, arguments);
        va_end(arguments);
    }
    if (result < 0) {
        fail_errno(error, result, "cannot call %s of %s", method, object->name);
        return NULL;
    }
    return bus_send(bus, call, error);
}

char *bus_unit_property(sd_bus *bus, const char *unit, const char *property, GError **error)
{
    g_autofree char *path = NULL;
    int result = sd_bus_path_encode("/org/freedesktop/systemd1/unit", unit, &path);
    const char *value = NULL;
    g_autoptr(sd_bus_message) reply = NULL;
    if (result >= 0) {
        const BusObject object = {bus_systemd.name, path, "org.freedesktop.DBus.Properties"};
        reply =
            bus_call(bus, &object, "Get", error, "ss", "org.freedesktop.systemd1.Unit", property);
        if (!reply)
            return NULL;
        result = sd_bus_message_read(reply, "v", "s", &value);
    }
    if (result < 0)
        fail_errno(error, result, "cannot read %s of %s", property, unit);
    return g_strdup(value);
}

char **bus_manager_list(sd_bus *bus, const char *property)
{
    char **list = NULL;
    if (bus)
        (void)sd_bus_get_property_strv(bus, bus_systemd.name, bus_systemd.path,
                                       bus_systemd.interface, property, NULL, &list);
    return list;
}
