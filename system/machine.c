#include "system/machine.h"

#include "system/deployments.h"
#include "system/doctor.h"
#include "system/flatpak.h"
#include "system/graphics.h"
#include "system/manifest.h"
#include "system/units.h"

void machine_collect(json_t *report, const Check *const *checks, const Settings *settings,
                     int lines)
{
    g_autoptr(GPtrArray) all = doctor_select(checks, NULL, NULL);
    json_object_set_new(report, "doctor", doctor_run(all, settings));
    json_object_set_new(report, "status", deployments_collect());
    json_object_set_new(report, "manifest", manifest_collect());
    json_t *units = units_collect();
    json_object_set_new(report, "units", units);
    json_object_set_new(report, "journal", units_collect_warnings(units, lines));
    json_object_set_new(report, "graphics", graphics_collect(true));
    json_object_set_new(report, "flatpak", flatpak_collect());
}

void machine_collect_brief(json_t *report, const Check *const *checks, const Settings *settings)
{
    g_autoptr(GPtrArray) quick = doctor_select_quick(checks);
    json_object_set_new(report, "doctor", doctor_run(quick, settings));
    json_object_set_new(report, "status", deployments_collect_brief());
    json_object_set_new(report, "manifest", manifest_collect_brief());
    json_object_set_new(report, "graphics", graphics_collect(false));
}

void machine_render(GString *out, const json_t *report)
{
    manifest_render(out, json_object_get(report, "manifest"));
    graphics_render(out, json_object_get(report, "graphics"));
    deployments_render(out, json_object_get(report, "status"));
    flatpak_render(out, json_object_get(report, "flatpak"));
    g_string_append(out, "\nDoctor\n");
    doctor_render(out, json_object_get(report, "doctor"));
    g_string_append_c(out, '\n');
    units_render(out, json_object_get(report, "units"), json_object_get(report, "journal"));
}

void machine_render_brief(GString *out, const json_t *report)
{
    g_autoptr(GString) line = g_string_new(NULL);
    manifest_add_summary(line, json_object_get(report, "manifest"));
    graphics_add_summary(line, json_object_get(report, "graphics"));
    deployments_add_summary(line, json_object_get(report, "status"));
    g_string_append(out, line->str);
}
