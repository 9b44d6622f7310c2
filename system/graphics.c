#include "system/graphics.h"

#include <stdlib.h>
#include <systemd/sd-login.h>
#include <unistd.h>

#include "system/files.h"
#include "system/layout.h"

#define DRM "/sys/class/drm"

/* A vendor is a line "10de  NVIDIA"; its devices follow as "\t2504  GA106". */
static char *name_in_database(const char *text, size_t size, const char *pci_id)
{
    g_autofree char *vendor_key = g_strdup_printf("\n%.4s  ", pci_id);
    const char *start = memmem(text, size, vendor_key, strlen(vendor_key));
    if (!start)
        return NULL;
    start++;
    const char *end = start;
    do {
        end = memchr(end, '\n', text + size - end);
        end = end ? end + 1 : text + size;
    } while (end < text + size && (*end == '\t' || *end == '#'));

    g_autofree char *device_key = g_strdup_printf("\t%s  ", pci_id + strlen("10de:"));
    g_autofree char *vendor = files_field(start, end - start, vendor_key + 1);
    g_autofree char *device = files_field(start, end - start, device_key);
    return g_strjoin(" ", vendor, device, NULL);
}

static char *device_name(const char *pci_id)
{
    g_autoptr(GMappedFile) database = g_mapped_file_new("/usr/share/hwdata/pci.ids", false, NULL);
    if (!database)
        database = g_mapped_file_new("/usr/share/misc/pci.ids", false, NULL);
    if (!database || !g_mapped_file_get_length(database) || strlen(pci_id) != strlen("10de:2504"))
        return NULL;
    return name_in_database(g_mapped_file_get_contents(database),
                            g_mapped_file_get_length(database), pci_id);
}

static json_t *collect_device(const char *card, bool with_name)
{
    /* uevent is answered by the kernel alone: a sleeping GPU stays asleep. */
    g_autofree char *folder = g_build_filename(DRM, card, "device", NULL);
    g_autofree char *uevent = files_value(folder, "uevent");
    g_autofree char *driver = files_field(uevent, -1, "DRIVER=");
    g_autofree char *upper_id = files_field(uevent, -1, "PCI_ID=");
    g_autofree char *pci_id = upper_id ? g_ascii_strdown(upper_id, -1) : NULL;

    json_t *device = json_object();
    json_set_text(device, "driver", driver);
    json_take_text(device, "driver_version", files_value(folder, "driver/module/version"));
    json_set_text(device, "pci_id", pci_id);
    json_take_text(device, "name", with_name && pci_id ? device_name(pci_id) : NULL);
    return device;
}

json_t *graphics_collect(bool with_names)
{
    json_t *devices = json_array();
    g_auto(GStrv) entries = files_list(DRM);
    for (char **entry = entries; *entry; entry++)
        if (g_str_has_prefix(*entry, "card") && !strchr(*entry, '-')) /* not card0-HDMI-A-1 */
            json_array_append_new(devices, collect_device(*entry, with_names));

    /* From logind, since a service or an MCP server does not have the session's environment. */
    g_autofree char *session = NULL;
    char *type = NULL;
    char *desktop = NULL;
    if (sd_uid_get_display(getuid(), &session) >= 0) {
        (void)sd_session_get_type(session, &type);
        (void)sd_session_get_desktop(session, &desktop);
    }
    json_t *graphics = json_pack("{so}", "devices", devices);
    json_take_text(graphics, "session", type);
    json_take_text(graphics, "desktop", desktop);
    return graphics;
}

static void add_session(GString *line, const json_t *graphics)
{
    const char *desktop = json_get_text(graphics, "desktop");
    layout_add(line, ", ", desktop);
    layout_add(line, desktop ? " on " : ", ", json_get_text(graphics, "session"));
}

static void add_driver(GString *line, const json_t *device)
{
    layout_add(line, ", ", json_get_text(device, "driver"));
    layout_add(line, " ", json_get_text(device, "driver_version"));
}

void graphics_add_summary(GString *line, const json_t *graphics)
{
    add_session(line, graphics);
    json_each (device, json_object_get(graphics, "devices"))
        add_driver(line, device);
}

void graphics_render(GString *out, const json_t *graphics)
{
    g_autoptr(GString) line = g_string_new(NULL);
    const json_t *devices = json_object_get(graphics, "devices");
    json_each (device, devices) {
        layout_add(g_string_truncate(line, 0), "", json_get_text(device, "name"));
        layout_add(line, ", ", json_get_text(device, "pci_id"));
        add_driver(line, device);
        layout_row(out, "Graphics", "%s", line->str);
    }
    if (json_array_size(devices) == 0)
        layout_row(out, "Graphics", "no device has a kernel driver");

    add_session(g_string_truncate(line, 0), graphics);
    if (line->len)
        layout_row(out, "Session", "%s", line->str);
}
