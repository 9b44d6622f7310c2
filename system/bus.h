#pragma once

/* D-Bus calls that cannot hang: connecting and each call give up after the bus's timeout. */

#include <glib.h>
#include <systemd/sd-bus.h>

/* Not sd_bus_flush_close_unref(): that waits for a bus that may have stopped. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_bus, sd_bus_close_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sd_bus_message, sd_bus_message_unref)

/* Long enough for a question; allow more for a call that starts something. */
#define BUS_TIMEOUT_MS 1000

typedef enum {
    BUS_SYSTEM,
    BUS_USER, /* found also where a stripped environment does not name it */
    /* The user manager's own socket, as systemctl uses: the session bus may be missing, or be one
     * that the manager is not on. Signals arrive there without being asked for. */
    BUS_MANAGER,
} BusKind;

typedef struct {
    const char *name;
    const char *path;
    const char *interface;
} BusObject;

extern const BusObject bus_daemon;  /* org.freedesktop.DBus */
extern const BusObject bus_systemd; /* org.freedesktop.systemd1.Manager */

/* With no such bus: PULSAR_ERROR_NOT_FOUND. */
sd_bus *bus_open(BusKind kind, int timeout_ms, GError **error);

/* The reply to @method. @types and what follows are as for sd_bus_message_append(). */
sd_bus_message *bus_call(sd_bus *bus, const BusObject *object, const char *method, GError **error,
                         const char *types, ...);

/* The same for a call that the caller built. */
sd_bus_message *bus_send(sd_bus *bus, sd_bus_message *call, GError **error);

/* A string property of any systemd unit, such as LoadState, ActiveState or UnitFileState. */
char *bus_unit_property(sd_bus *bus, const char *unit, const char *property, GError **error);

/* A property of the manager that is a list of strings. NULL if it does not answer, or @bus is. */
char **bus_manager_list(sd_bus *bus, const char *property);
