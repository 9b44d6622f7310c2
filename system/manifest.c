#include "system/manifest.h"

#include <gnu/libc-version.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/file.h"
#include "config.h"
#include "system/files.h"
#include "system/layout.h"
#include "system/packages.h"

#define DMI "/sys/class/dmi/id"

/* Each with the names that distributions give its package. */
static const struct {
    const char *name;
    const char *packages[4];
} components[] = {
    {"systemd", {"systemd"}},
    {"glib", {"libglib2.0-0t64", "libglib2.0-0", "glib2"}},
    {"mesa", {"libgl1-mesa-dri", "mesa-dri-drivers", "mesa"}},
    {"gnome-shell", {"gnome-shell"}},
    {"plasma", {"plasma-workspace"}},
    {"xwayland", {"xwayland", "xorg-x11-server-Xwayland", "xorg-xwayland"}},
    {"pipewire", {"pipewire"}},
    {"flatpak", {"flatpak"}},
    {"ostree", {"ostree"}},
    {"rpm-ostree", {"rpm-ostree"}},
    {"bootc", {"bootc"}},
};

static json_t *collect_os(void)
{
    static const char *const fields[][2] = {
        {"name", "PRETTY_NAME"},   {"id", "ID"},          {"version", "VERSION_ID"},
        {"variant", "VARIANT_ID"}, {"image", "IMAGE_ID"}, {"image_version", "IMAGE_VERSION"},
    };
    json_t *os = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        json_take_text(os, fields[i][0], g_get_os_info(fields[i][1]));
    return os;
}

static json_t *collect_kernel(void)
{
    struct utsname names = {0};
    (void)uname(&names);
    g_autofree char *tainted = files_value("/proc/sys/kernel", "tainted");

    json_t *kernel = json_object();
    json_set_text(kernel, "release", names.release);
    json_set_text(kernel, "architecture", names.machine);
    json_set_int(kernel, "tainted", tainted ? g_ascii_strtoll(tainted, NULL, 10) : 0);
    return kernel;
}

static char *processor_name(void)
{
    /* The kernel describes one processor after another, slowly; the first will do. */
    char text[512];
    g_auto(Fd) fd = file_open("/proc/cpuinfo", NULL);
    ssize_t size = fd < 0 ? -1 : read(fd, text, sizeof text);
    return size > 0 ? files_field(text, size, "model name\t:") : NULL;
}

static json_t *collect_hardware(void)
{
    struct sysinfo memory = {0};
    (void)sysinfo(&memory);
    char *model = files_value(DMI, "product_name");

    json_t *hardware = json_object();
    json_take_text(hardware, "vendor", files_value(DMI, "sys_vendor"));
    json_take_text(hardware, "model",
                   model ? model : files_value("/sys/firmware/devicetree/base", "model"));
    json_take_text(hardware, "processor", processor_name());
    json_set_int(hardware, "processors", get_nprocs());
    json_set_int(hardware, "memory_bytes", (int64_t)memory.totalram * memory.mem_unit);
    json_set_int(hardware, "swap_bytes", (int64_t)memory.totalswap * memory.mem_unit);
    return hardware;
}

static json_t *collect_components(void)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(components); i++)
        g_strv_builder_addv(builder, (const char **)components[i].packages);
    g_auto(GStrv) names = g_strv_builder_end(builder);
    g_autoptr(json_t) installed = packages_named((const char **)names);

    json_t *versions = json_object();
    json_set_text(versions, "pulsar", PULSAR_VERSION);
    json_set_text(versions, "glibc", gnu_get_libc_version());
    for (size_t i = 0; i < G_N_ELEMENTS(components); i++) {
        const json_t *package = NULL;
        for (const char *const *name = components[i].packages; *name && !package; name++)
            package = json_object_get(installed, *name);
        if (package)
            json_set_text(versions, components[i].name, json_get_text(package, "version"));
    }
    return versions;
}

json_t *manifest_collect_brief(void)
{
    return json_pack("{so so so}", "os", collect_os(), "kernel", collect_kernel(), "hardware",
                     collect_hardware());
}

json_t *manifest_collect(void)
{
    json_t *manifest = manifest_collect_brief();
    json_object_set_new(manifest, "components", collect_components());
    return manifest;
}

static void add_os(GString *line, const json_t *os)
{
    layout_add(line, ", ", json_get_text(os, "name"));
    layout_add(line, ", image ", json_get_text(os, "image"));
    layout_add(line, " ", json_get_text(os, "image_version"));
}

static void add_kernel(GString *line, const json_t *kernel)
{
    layout_add(line, ", ", "Linux");
    layout_add(line, " ", json_get_text(kernel, "release"));
    layout_add(line, " ", json_get_text(kernel, "architecture"));
}

void manifest_add_summary(GString *line, const json_t *manifest)
{
    add_os(line, json_object_get(manifest, "os"));
    add_kernel(line, json_object_get(manifest, "kernel"));
}

static void render_hardware(GString *out, const json_t *hardware)
{
    g_autoptr(GString) line = g_string_new(NULL);
    layout_add(line, "", json_get_text(hardware, "vendor"));
    layout_add(line, " ", json_get_text(hardware, "model"));
    layout_add(line, ", ", json_get_text(hardware, "processor"));
    layout_row(out, "Hardware", "%s%s%d logical processors, %.1f GiB memory, %.1f GiB swap",
               line->str, line->len ? ", " : "", (int)json_get_int(hardware, "processors"),
               (double)json_get_int(hardware, "memory_bytes") / (1 << 30),
               (double)json_get_int(hardware, "swap_bytes") / (1 << 30));
}

void manifest_render(GString *out, const json_t *manifest)
{
    g_autoptr(GString) line = g_string_new(NULL);
    add_os(line, json_object_get(manifest, "os"));
    layout_row(out, "System", "%s", line->len ? line->str : "unknown: there is no os-release");

    const json_t *kernel = json_object_get(manifest, "kernel");
    add_kernel(g_string_truncate(line, 0), kernel);
    if (json_get_int(kernel, "tainted"))
        g_string_append_printf(line, ", tainted (%d)", (int)json_get_int(kernel, "tainted"));
    layout_row(out, "Kernel", "%s", line->str);

    render_hardware(out, json_object_get(manifest, "hardware"));

    g_string_truncate(line, 0);
    const char *name = NULL;
    json_t *version = NULL;
    json_object_foreach (json_object_get(manifest, "components"), name, version) {
        layout_add(line, "\n", name);
        layout_add(line, " ", json_string_value(version));
    }
    layout_row(out, "Components", "%s", line->str);
}
