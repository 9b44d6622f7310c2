#include "system/checkpoint/hold.h"

#include "base/error.h"
#include "system/boot-order.h"
#include "system/checkpoint/store.h"
#include "system/deployment.h"
#include "system/deployments.h"
#include "system/sysroot.h"

static bool same_deployment(const json_t *left, const json_t *right)
{
    return json_equal(json_object_get(left, "checksum"), json_object_get(right, "checksum")) &&
           json_equal(json_object_get(left, "os"), json_object_get(right, "os"));
}

static const json_t *running(const json_t *status)
{
    return json_array_get(json_object_get(status, "deployments"), deployments_current(status));
}

static bool held_by_another(const json_t *deployment, const char *except)
{
    g_auto(GStrv) ids = store_ids();
    for (char **id = ids; *id; id++) {
        g_autoptr(json_t) about = g_strcmp0(*id, except) != 0 ? store_about(*id, NULL) : NULL;
        const json_t *recorded = json_object_get(about, "deployment");
        if (json_get_bool(recorded, "holds_pin") && same_deployment(recorded, deployment))
            return true;
    }
    return false;
}

json_t *hold_describe(void)
{
    g_autoptr(json_t) status = sysroot_path() ? deployments_collect_brief() : NULL;
    const json_t *current = running(status);
    if (!current)
        return NULL;
    g_autoptr(GString) name = g_string_new(NULL);
    deployment_add_name(name, "", current);
    g_autofree char *valid = g_utf8_make_valid(name->str, -1);
    json_t *others = json_array();
    json_each (deployment, json_object_get(status, "deployments"))
        if (deployment != current)
            json_array_append(others, json_object_get(deployment, "checksum"));
    return json_pack(
        "{s:O, s:O, s:s, s:s?, s:o, s:b}", "checksum", json_object_get(current, "checksum"), "os",
        json_object_get(current, "os"), "name", valid, "staged",
        json_get_text(json_object_get(status, "staged"), "checksum"), "others", others, "holds_pin",
        !json_get_bool(current, "pinned") || held_by_another(current, NULL));
}

bool hold_pin(const json_t *recorded, GError **error)
{
    if (!json_get_bool(recorded, "holds_pin"))
        return true;
    g_autofree char *name = boot_order_pin(true, error);
    return name;
}

bool hold_release(const char *id, const json_t *recorded, bool *unpinned, GError **error)
{
    if (!json_get_bool(recorded, "holds_pin") || held_by_another(recorded, id))
        return true;
    g_autoptr(json_t) status = deployments_collect_brief();
    json_each (deployment, json_object_get(status, "deployments")) {
        if (json_get_bool(deployment, "pinned") && same_deployment(deployment, recorded)) {
            *unpinned = boot_order_pin_at(deployment_index, false, error);
            return *unpinned;
        }
    }
    return true;
}

static bool was_there(const json_t *deployment, const json_t *recorded)
{
    json_each (checksum, json_object_get(recorded, "others"))
        if (json_equal(checksum, json_object_get(deployment, "checksum")))
            return !json_get_bool(deployment, "staged");
    return false;
}

static Since judge(const json_t *status, const json_t *recorded)
{
    if (!running(status))
        return SINCE_NOTHING;
    if (!same_deployment(running(status), recorded))
        return SINCE_BOOTED;
    const json_t *next = json_object_get(status, "staged");
    if (!json_is_object(next) ||
        json_equal(json_object_get(next, "checksum"), json_object_get(recorded, "staged")))
        return SINCE_NOTHING;
    /* A rollback also puts a deployment first, and that one cannot be staged again. */
    return json_get_bool(next, "pinned") || was_there(next, recorded) ? SINCE_QUEUED : SINCE_STAGED;
}

Since hold_since(const json_t *recorded)
{
    g_autoptr(json_t) status = json_is_object(recorded) ? deployments_collect_brief() : NULL;
    return judge(status, recorded);
}

bool hold_discard_staged(const json_t *recorded, GError **error)
{
    /* Several may wait, and another operating system's deployments may stand before them. */
    for (size_t before = SIZE_MAX;;) {
        g_autoptr(json_t) status = deployments_collect_brief();
        if (judge(status, recorded) != SINCE_STAGED)
            return true;
        if (deployments_current(status) >= before)
            return fail(error, PULSAR_ERROR_FAILED, "ostree kept the staged deployment");
        before = deployments_current(status);
        json_each (deployment, json_object_get(status, "deployments"))
            if (deployment == json_object_get(status, "staged") &&
                !boot_order_discard_at(deployment_index, error))
                return false;
    }
}
