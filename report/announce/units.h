#pragma once

/* The watcher's user units, and the names by which the desktop knows it. */

#include <glib.h>
#include <stdbool.h>

#define WATCH_NAME "pulsar-crash-watch" /* also of its desktop entry and icon */
#define WATCH_PATH WATCH_NAME ".path"
#define WATCH_SERVICE WATCH_NAME ".service"

#define NOTIFICATION_SERVICE "org.freedesktop.Notifications"
#define NOTIFICATION_PATH "/org/freedesktop/Notifications"

typedef enum {
    WATCH_OFF,
    WATCH_FROM_CRASH,
    WATCH_FROM_LOGIN,
} WatchMode;

/* Sets when the watcher runs for this user, now and at later logins, and where it is to look for
 * the settings. */
bool units_switch(WatchMode mode, GError **error);
