#include "report/announce/units.h"

#include "base/error.h"
#include "base/paths.h"
#include "base/run.h"
#include "report/announce/folders.h"

#define SYSTEMCTL_TIMEOUT_MS 60000

#define SYSTEMCTL(...) ((const char *const[]){"systemctl", "--user", __VA_ARGS__, NULL})

static bool run(const char *const *argv, GError **error)
{
    g_autofree char *output = run_capture(argv, SYSTEMCTL_TIMEOUT_MS, NULL, error);
    return output != NULL;
}

/* Under a prefix where the manager does not look, enabling a unit by its path links it. */
static char *name_or_path(const char *unit)
{
    g_autofree char *folder = paths_data("../systemd/user");
    g_autofree char *path = g_canonicalize_filename(unit, folder);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : g_strdup(unit);
}

static bool turn_on(bool at_login, GError **error)
{
    g_autofree char *path = name_or_path(WATCH_PATH);
    g_autofree char *service = name_or_path(WATCH_SERVICE);
    /* These fail for a unit that is not loaded, and then there is nothing to undo. */
    (void)run(SYSTEMCTL("unmask", WATCH_PATH, WATCH_SERVICE), NULL);
    (void)run(SYSTEMCTL("reset-failed", WATCH_PATH, WATCH_SERVICE), NULL);

    if (at_login)
        return run(SYSTEMCTL("enable", "--now", service, path), error);
    (void)run(SYSTEMCTL("--no-reload", "disable", service), NULL);
    return (!g_path_is_absolute(service) ||
            run(SYSTEMCTL("--no-reload", "link", service), error)) &&
           run(SYSTEMCTL("enable", "--now", path), error);
}

static bool unit_off(const char *unit, GError **error)
{
    (void)run(SYSTEMCTL("stop", unit), NULL);
    (void)run(SYSTEMCTL("disable", unit), NULL);

    /* Packages enable it for all users, and only a mask overrides that for one. */
    int status = 0;
    g_autofree char *state =
        run_capture(SYSTEMCTL("is-enabled", unit), SYSTEMCTL_TIMEOUT_MS, &status, error);
    return state && (!g_str_has_prefix(state, "enabled") || run(SYSTEMCTL("mask", unit), error));
}

bool units_switch(WatchMode mode, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (!run(SYSTEMCTL("daemon-reload"), &cause))
        return fail(error, PULSAR_ERROR_NOT_FOUND,
                    "no user manager can run the watcher (%s); run this in your own login session, "
                    "not through su or sudo, or without systemd use 'pulsar catch -- COMMAND'",
                    cause->message);

    if (mode != WATCH_OFF && !folders_record_config(error))
        return false;

    bool done = mode == WATCH_OFF ? unit_off(WATCH_PATH, &cause) && unit_off(WATCH_SERVICE, &cause)
                                  : turn_on(mode == WATCH_FROM_LOGIN, &cause);
    return done || fail(error, PULSAR_ERROR_FAILED,
                        "cannot turn the watcher %s (%s); see 'pulsar doctor units'",
                        mode == WATCH_OFF ? "off" : "on", cause->message);
}
