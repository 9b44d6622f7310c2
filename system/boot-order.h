#pragma once

/* Changes to the deployments, made by the system's own tool. All take root. */

#include <glib.h>
#include <stdbool.h>

/* Pins or unpins the running deployment, and returns its name. */
char *boot_order_pin(bool pinned, GError **error);

/* The same for the one at @place in boot order. */
bool boot_order_pin_at(size_t place, bool pinned, GError **error);

/* Removes the deployment at @place in boot order. */
bool boot_order_discard_at(size_t place, GError **error);

/* Makes the next boot start the rollback deployment, and returns its name. */
char *boot_order_roll_back(GError **error);
