#pragma once

/* The graphics devices, their drivers, and the user's graphical session. */

#include "base/json.h"

/* Raw {devices: [{driver, driver_version, pci_id, name}], session, desktop}. Looking up the names
 * reads the PCI database; without @with_names they are null. */
json_t *graphics_collect(bool with_names);

void graphics_render(GString *out, const json_t *graphics);

/* Adds "GNOME on wayland, amdgpu" to @line. */
void graphics_add_summary(GString *line, const json_t *graphics);
