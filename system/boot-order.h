#pragma once

/* Changes to the deployments, made by the system's own tool. Both take root. */

#include <glib.h>
#include <stdbool.h>

/* Pins or unpins the running deployment, and returns its name. */
char *boot_order_pin(bool pinned, GError **error);

/* Makes the next boot start the rollback deployment, and returns its name. */
char *boot_order_roll_back(GError **error);
