#include "report/announce/checks.h"

#include "base/text.h"
#include "report/announce/ignore.h"
#include "report/announce/units.h"
#include "system/bus.h"
#include "system/core-storage.h"

#define RUN_SETUP "run 'pulsar setup'"

static bool unit_is(sd_bus *bus, const char *unit, const char *property, const char *state)
{
    g_autofree char *value = bus_unit_property(bus, unit, property, NULL);
    return value && g_str_has_prefix(value, state);
}

static json_t *judge_units(sd_bus *bus)
{
    const char *const units[] = {WATCH_SERVICE, WATCH_PATH};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (unit_is(bus, units[i], "LoadState", "masked"))
            return check_result(CHECK_FAIL, RUN_SETUP, "the watcher is off: %s is masked",
                                units[i]);
        if (unit_is(bus, units[i], "ActiveState", "failed") ||
            unit_is(bus, units[i], "SubState", "auto-restart"))
            return check_result(CHECK_FAIL,
                                "see why with 'journalctl --user -u " WATCH_SERVICE
                                "', then " RUN_SETUP,
                                "%s has failed", units[i]);
    }

    bool running = unit_is(bus, WATCH_SERVICE, "ActiveState", "active");
    bool at_login = unit_is(bus, WATCH_SERVICE, "UnitFileState", "enabled");
    if (!running && !unit_is(bus, WATCH_PATH, "ActiveState", "active"))
        return check_result(CHECK_FAIL, RUN_SETUP, "the watcher is off");
    if (!at_login && !core_storage_keeps_files())
        return check_result(CHECK_FAIL, RUN_SETUP ", which will start it at login",
                            "the watcher waits for a core file, but this machine stores none");
    if (!at_login && !unit_is(bus, WATCH_PATH, "UnitFileState", "enabled"))
        return check_result(CHECK_WARN, RUN_SETUP, "the watcher is on, but only until you log out");
    return check_result(CHECK_OK, NULL, "%s",
                        running ? "the watcher is running"
                                : "the watcher will start at your first crash");
}

static json_t *check_units(G_GNUC_UNUSED const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sd_bus) bus = bus_open(BUS_USER, BUS_TIMEOUT_MS, &error);
    g_autofree char *state = bus ? bus_unit_property(bus, WATCH_PATH, "LoadState", &error) : NULL;
    if (!state)
        return check_result(CHECK_WARN,
                            "run this in your own login session, not through su or sudo, with "
                            "dbus-user-session installed; without systemd, use 'pulsar catch'",
                            "no user manager can run the watcher: %s", error->message);
    if (g_str_equal(state, "not-found"))
        return check_result(CHECK_FAIL, "install Pulsar with its watcher, then " RUN_SETUP,
                            "the user manager does not know " WATCH_PATH);
    return judge_units(bus);
}

/* Its unique name. A call to the well-known one would start a server that is only installed. */
static char *find_server(sd_bus *bus)
{
    g_autoptr(sd_bus_message) reply =
        bus_call(bus, &bus_daemon, "GetNameOwner", NULL, "s", NOTIFICATION_SERVICE);
    const char *owner = NULL;
    return reply && sd_bus_message_read(reply, "s", &owner) > 0 ? g_strdup(owner) : NULL;
}

static json_t *check_notifications(G_GNUC_UNUSED const Settings *settings)
{
    g_autoptr(sd_bus) bus = bus_open(BUS_USER, BUS_TIMEOUT_MS, NULL);
    g_autofree char *owner = bus ? find_server(bus) : NULL;
    if (!owner)
        return check_result(CHECK_WARN,
                            "log in to a desktop, or start a server such as dunst or mako; crashes "
                            "are announced once there is one",
                            "no notification server is running");

    const BusObject server = {owner, NOTIFICATION_PATH, NOTIFICATION_SERVICE};
    g_autoptr(sd_bus_message) about = bus_call(bus, &server, "GetServerInformation", NULL, NULL);
    g_autoptr(sd_bus_message) able =
        about ? bus_call(bus, &server, "GetCapabilities", NULL, NULL) : NULL;
    const char *name = NULL;
    const char *version = NULL;
    g_auto(GStrv) capabilities = NULL;
    if (!able || sd_bus_message_read(about, "sss", &name, NULL, &version) < 0 ||
        sd_bus_message_read_strv(able, &capabilities) < 0)
        return check_result(CHECK_FAIL, "restart it, or log out and in again",
                            "the notification server does not answer");
    if (!capabilities || !g_strv_contains((const char *const *)capabilities, "actions"))
        return check_result(CHECK_WARN, "type the command that each notification gives",
                            "%s %s shows notifications, but no buttons", name, version);
    return check_result(CHECK_OK, NULL, "%s %s shows notifications", name, version);
}

static json_t *check_ignore_list(G_GNUC_UNUSED const Settings *settings)
{
    g_autoptr(GError) error = NULL;
    g_auto(GStrv) patterns = ignore_load(g_get_user_config_dir(), &error);
    if (!patterns)
        return check_result(CHECK_WARN, "correct that file; until then nothing is ignored", "%s",
                            error->message);
    if (g_strv_contains((const char *const *)patterns, "*"))
        return check_result(CHECK_WARN, "run: pulsar crashes ignore remove '*'",
                            "every program is ignored");
    unsigned count = g_strv_length(patterns);
    if (count == 0)
        return check_result(CHECK_OK, NULL, "no program is ignored");
    return check_result(CHECK_OK, NULL, "the ignore list has %u pattern%s", count,
                        text_plural(count));
}

const Check announce_checks[] = {
    {"units", check_units},
    {"notifications", check_notifications},
    {"ignore-list", check_ignore_list},
    {0},
};
