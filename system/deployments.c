#include "system/deployments.h"

#include "base/error.h"
#include "system/deployment.h"
#include "system/files.h"
#include "system/layout.h"
#include "system/sysroot.h"

static bool is_installed(const char *tool)
{
    g_autofree char *path = g_find_program_in_path(tool);
    return path;
}

/* bootc can also boot an image without ostree. */
static bool booted_by_composefs(void)
{
    g_autofree char *arguments = files_value("/proc", "cmdline");
    return arguments &&
           (g_str_has_prefix(arguments, "composefs=") || strstr(arguments, " composefs="));
}

size_t deployments_place(const json_t *status, const char *role)
{
    json_each (deployment, json_object_get(status, "deployments"))
        if (json_equal(deployment, json_object_get(status, role)))
            return deployment_index;
    return 0;
}

size_t deployments_current(const json_t *status)
{
    json_each (deployment, json_object_get(status, "deployments"))
        if (json_get_bool(deployment, "booted"))
            return deployment_index;
    return 0;
}

/* Takes @list. */
static void set_deployments(json_t *status, json_t *list)
{
    json_object_set_new(status, "deployments", list);
    size_t place = deployments_current(status);
    json_t *current = json_array_get(list, place);
    if (json_get_bool(current, "booted"))
        json_object_set(status, "booted", current);

    /* Another operating system in the same sysroot is neither an update nor a way back. */
    json_each (other, list) {
        const char *role = other_index < place ? "staged" : "rollback";
        if (other != current && json_is_null(json_object_get(status, role)) &&
            g_str_equal(layout_text(other, "os"), layout_text(current, "os")))
            json_object_set(status, role, other);
    }
}

/* bootc refuses a system with layered packages, and rpm-ostree answers without root. */
static const char *choose_manager(const json_t *status, bool has_sysroot)
{
    const json_t *current =
        json_array_get(json_object_get(status, "deployments"), deployments_current(status));
    if (!has_sysroot)
        return "bootc";
    if (sysroot_is_another())
        return "ostree";
    if (is_installed("rpm-ostree"))
        return "rpm-ostree";
    return json_get_bool(current, "container") && is_installed("bootc") ? "bootc" : "ostree";
}

json_t *deployments_collect_brief(void)
{
    const char *sysroot = sysroot_path();
    bool image_based = sysroot || booted_by_composefs();
    json_t *status = json_pack("{sb sn sn sn sn s[] s[]}", "image_based", image_based, "manager",
                               "booted", "staged", "rollback", "deployments", "notes");
    g_autoptr(GError) error = NULL;
    json_t *list = sysroot ? sysroot_deployments(sysroot, &error) : NULL;
    if (list)
        set_deployments(status, list);
    if (error)
        notes_add(status, error->message);
    if (image_based)
        json_set_text(status, "manager", choose_manager(status, sysroot));
    return status;
}

static bool has_deployments(const json_t *status)
{
    return json_array_size(json_object_get(status, "deployments")) > 0;
}

json_t *deployments_collect(void)
{
    static const struct {
        const char *name;
        json_t *(*list)(GError **error);
    } tools[] = {
        {"rpm-ostree", deployment_list_from_rpm_ostree},
        {"bootc", deployment_list_from_bootc},
    };
    json_t *status = deployments_collect_brief();
    if (sysroot_is_another())
        return status;
    for (size_t i = 0; i < G_N_ELEMENTS(tools) && !has_deployments(status); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) list = tools[i].list(&error);
        if (json_array_size(list) > 0) {
            set_deployments(status, g_steal_pointer(&list));
            json_set_bool(status, "image_based", true);
            json_set_text(status, "manager", tools[i].name);
            json_array_clear(json_object_get(status, "notes"));
        } else if (error && g_str_equal(layout_text(status, "manager"), tools[i].name)) {
            /* On other systems the tool is there to build images, and is right to fail. */
            notes_add(status, error->message);
        }
    }
    return status;
}

bool deployments_require(const json_t *status, GError **error)
{
    if (!json_get_bool(status, "image_based"))
        return fail(error, PULSAR_ERROR_FAILED, NOT_IMAGE_BASED "; use its package manager");
    if (has_deployments(status))
        return true;
    g_autoptr(GString) why = g_string_new("cannot tell what is deployed");
    json_each (note, json_object_get(status, "notes"))
        layout_add(why, "; ", json_string_value(note));
    return fail(error, PULSAR_ERROR_FAILED, "%s", why->str);
}

static void add_names(GString *text, const char *heading, const json_t *names)
{
    json_each (name, names)
        layout_add(text, name_index == 0 ? heading : " ", json_string_value(name));
}

static const char *role_of(const json_t *status, const json_t *deployment, size_t place)
{
    if (json_get_bool(deployment, "booted"))
        return "Booted";
    if (json_get_bool(deployment, "staged"))
        return "Staged";
    if (place == 0)
        return "Next boot";
    return place == deployments_place(status, "rollback") ? "Rollback" : "Also kept";
}

void deployments_render(GString *out, const json_t *status)
{
    if (!json_get_bool(status, "image_based")) {
        layout_row(out, "Image", "none: " NOT_IMAGE_BASED);
        return;
    }
    layout_row(out, "Image", "managed by %s", layout_text(status, "manager"));
    json_each (deployment, json_object_get(status, "deployments")) {
        g_autoptr(GString) text = g_string_new(NULL);
        deployment_add_name(text, "", deployment);
        layout_add(text, ", built ", json_get_text(deployment, "time"));
        if (json_get_bool(deployment, "pinned"))
            g_string_append(text, ", pinned");
        if (json_get_bool(deployment, "unlocked"))
            g_string_append(text, ", /usr unlocked");
        add_names(text, "\nlayered: ", json_object_get(deployment, "layered_packages"));
        add_names(text, "\nremoved: ", json_object_get(deployment, "removed_packages"));
        layout_row(out, role_of(status, deployment, deployment_index), "%s", text->str);
    }
    layout_notes(out, status);
}

void deployments_add_summary(GString *line, const json_t *status)
{
    if (!json_get_bool(status, "image_based"))
        return;
    layout_add(line, "; ", "image-based");
    deployment_add_name(line, ": ", json_object_get(status, "booted"));
}
