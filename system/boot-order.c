#include "system/boot-order.h"

#include <unistd.h>

#include "base/error.h"
#include "base/run.h"
#include "system/deployment.h"
#include "system/deployments.h"
#include "system/files.h"
#include "system/layout.h"
#include "system/sysroot.h"

/* A slow disk may take minutes, and the tool should not be ended half way. */
#define TIMEOUT_MS (60 * 60 * 1000)

static json_t *status_to_change(GError **error)
{
    g_autoptr(json_t) status = deployments_collect();
    if (json_get_bool(status, "image_based") && geteuid() != 0) {
        fail(error, PULSAR_ERROR_DENIED, "only root can change deployments; run it with sudo");
        return NULL;
    }
    return deployments_require(status, error) ? g_steal_pointer(&status) : NULL;
}

static bool run_tool(const char *const *argv, GError **error)
{
    g_autofree char *output = run_capture(argv, TIMEOUT_MS, NULL, error);
    return output;
}

static char *name_of(const json_t *deployment)
{
    GString *name = g_string_new(NULL);
    deployment_add_name(name, "", deployment);
    return g_string_free(name, false);
}

bool boot_order_pin_at(size_t place, bool pinned, GError **error)
{
    g_autofree char *index = g_strdup_printf("%zu", place);
    g_autofree char *sysroot = g_strconcat("--sysroot=", sysroot_path(), NULL);
    const char *argv[] = {"ostree", "admin", "pin", sysroot, index, pinned ? NULL : "--unpin",
                          NULL};
    return run_tool(argv, error);
}

bool boot_order_discard_at(size_t place, GError **error)
{
    g_autofree char *index = g_strdup_printf("%zu", place);
    g_autofree char *sysroot = g_strconcat("--sysroot=", sysroot_path(), NULL);
    return run_tool((const char *[]){"ostree", "admin", "undeploy", sysroot, index, NULL}, error);
}

char *boot_order_pin(bool pinned, GError **error)
{
    g_autoptr(json_t) status = status_to_change(error);
    if (!status)
        return NULL;
    if (!sysroot_path()) {
        fail(error, PULSAR_ERROR_FAILED, "only a system booted by ostree can pin a deployment");
        return NULL;
    }
    size_t place = deployments_current(status);
    return boot_order_pin_at(place, pinned, error)
               ? name_of(json_array_get(json_object_get(status, "deployments"), place))
               : NULL;
}

static char *origin_file(const char *os, const char *checksum)
{
    g_autofree char *folder = g_build_filename(sysroot_path(), "ostree/deploy", os, "deploy", NULL);
    g_auto(GStrv) names = files_list(folder);
    for (char **name = names; *name; name++)
        if (g_str_has_prefix(*name, checksum) && g_str_has_suffix(*name, ".origin"))
            return g_build_filename(folder, *name, NULL);
    return NULL;
}

/* Debian 12's ostree cannot reorder deployments, but every ostree can deploy a commit again. */
static bool deploy_again(const json_t *deployment, GError **error)
{
    const char *os = layout_text(deployment, "os");
    const char *checksum = layout_text(deployment, "checksum");
    g_autofree char *origin = origin_file(os, checksum);
    if (!origin)
        return fail(error, PULSAR_ERROR_NOT_FOUND, "the rollback deployment has no origin file");
    g_autofree char *sysroot = g_strconcat("--sysroot=", sysroot_path(), NULL);
    const char *argv[] = {"ostree", "admin",         "deploy", sysroot,  "--retain", "--os",
                          os,       "--origin-file", origin,   checksum, NULL};
    /* The origin file holds the pin, which would keep the copy for ever too. */
    return run_tool(argv, error) &&
           (!json_get_bool(deployment, "pinned") || boot_order_pin_at(0, false, error));
}

char *boot_order_roll_back(GError **error)
{
    g_autoptr(json_t) status = status_to_change(error);
    if (!status)
        return NULL;
    /* With a change queued, each tool means something else by a rollback. */
    const json_t *queued = json_object_get(status, "staged");
    if (json_is_object(queued)) {
        g_autofree char *name = name_of(queued);
        fail(error, PULSAR_ERROR_FAILED,
             "%s is waiting for the next boot; reboot first, or delete that deployment with "
             "`ostree admin undeploy %zu`",
             name, deployments_place(status, "staged"));
        return NULL;
    }
    const json_t *target = json_object_get(status, "rollback");
    if (!json_is_object(target)) {
        fail(error, PULSAR_ERROR_NOT_FOUND,
             "there is no deployment to roll back to; see `pulsar status`");
        return NULL;
    }
    const char *manager = layout_text(status, "manager");
    const char *argv[] = {manager, "rollback", NULL};
    bool done =
        g_str_equal(manager, "ostree") ? deploy_again(target, error) : run_tool(argv, error);
    return done ? name_of(target) : NULL;
}
