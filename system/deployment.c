#include "system/deployment.h"

#include "base/error.h"
#include "base/format.h"
#include "base/run.h"
#include "system/layout.h"

/* rpm-ostree may have to start its daemon. */
#define TOOL_TIMEOUT_MS 10000
#define SHORT_CHECKSUM 12

json_t *deployment_new(void)
{
    return json_pack("{sn sn sb sn sn sn sn sn sb sb sb sb s[] s[]}", "os", "origin", "container",
                     false, "version", "checksum", "base_checksum", "digest", "time", "booted",
                     false, "staged", false, "pinned", false, "unlocked", false, "layered_packages",
                     "removed_packages");
}

void deployment_add_name(GString *line, const char *separator, const json_t *deployment)
{
    g_autofree char *checksum = g_strndup(json_get_text(deployment, "checksum"), SHORT_CHECKSUM);
    g_autoptr(GString) name = g_string_new(NULL);
    layout_add(name, "", json_get_text(deployment, "version"));
    layout_add(name, " of ", json_get_text(deployment, "origin"));
    layout_add(name, ", commit ", checksum);
    layout_add(line, separator, name->str);
}

static json_t *ask_status(const char *tool, GError **error)
{
    const char *argv[] = {tool, "status", "--json", NULL};
    g_autofree char *text = run_capture(argv, TOOL_TIMEOUT_MS, NULL, error);
    json_t *answer = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !answer)
        fail(error, PULSAR_ERROR_INVALID, "`%s status --json` did not print JSON", tool);
    return answer;
}

/* Takes a member from a tool's answer, if it is there and of the kind that we promise. */
static void copy_member(json_t *deployment, const char *key, const json_t *from, const char *name)
{
    json_t *value = json_object_get(from, name);
    bool is_flag = json_is_boolean(json_object_get(deployment, key));
    if (is_flag ? json_is_boolean(value) : json_is_string(value))
        json_object_set(deployment, key, value);
}

static void copy_names(json_t *deployment, const char *key, const json_t *from, const char *name)
{
    json_each (item, json_object_get(from, name))
        if (json_is_string(item))
            json_array_append(json_object_get(deployment, key), item);
}

static json_t *from_rpm_ostree(const json_t *entry)
{
    static const char *const members[][2] = {
        {"os", "osname"},
        {"origin", "origin"},
        {"origin", "container-image-reference"},
        {"version", "version"},
        {"checksum", "checksum"},
        {"base_checksum", "base-checksum"},
        {"digest", "container-image-reference-digest"},
        {"booted", "booted"},
        {"staged", "staged"},
        {"pinned", "pinned"},
    };
    json_t *deployment = deployment_new();
    for (size_t i = 0; i < G_N_ELEMENTS(members); i++)
        copy_member(deployment, members[i][0], entry, members[i][1]);

    int64_t seconds = json_get_int(entry, "timestamp");
    if (seconds > 0 && seconds <= G_MAXUINT32)
        json_take_text(deployment, "time", format_time(seconds * G_USEC_PER_SEC));
    const char *unlocked = json_get_text(entry, "unlocked");
    json_set_bool(deployment, "unlocked", unlocked && !g_str_equal(unlocked, "none"));
    json_set_bool(deployment, "container", json_get_text(entry, "container-image-reference"));
    bool lists_requests = json_object_get(entry, "requested-packages");
    copy_names(deployment, "layered_packages", entry,
               lists_requests ? "requested-packages" : "packages");
    copy_names(deployment, "layered_packages", entry, "requested-local-packages");
    copy_names(deployment, "removed_packages", entry, "requested-base-removals");
    return deployment;
}

json_t *deployment_list_from_rpm_ostree(GError **error)
{
    g_autoptr(json_t) answer = ask_status("rpm-ostree", error);
    if (!answer)
        return NULL;
    json_t *list = json_array();
    json_each (entry, json_object_get(answer, "deployments"))
        json_array_append_new(list, from_rpm_ostree(entry));
    return list;
}

/* Adds @entry, unless it is null, and returns what it became. */
static json_t *add_from_bootc(json_t *list, const json_t *entry)
{
    if (!json_is_object(entry))
        return NULL;
    const json_t *image = json_object_get(entry, "image");
    const json_t *ostree = json_object_get(entry, "ostree");

    json_t *deployment = deployment_new();
    json_set_bool(deployment, "container", json_is_object(image));
    copy_member(deployment, "os", ostree, "stateroot");
    copy_member(deployment, "origin", json_object_get(image, "image"), "image");
    copy_member(deployment, "version", image, "version");
    copy_member(deployment, "checksum", ostree, "checksum");
    copy_member(deployment, "checksum", json_object_get(entry, "composefs"), "verity");
    copy_member(deployment, "digest", image, "imageDigest");
    copy_member(deployment, "time", image, "timestamp");
    copy_member(deployment, "pinned", entry, "pinned");
    json_array_append_new(list, deployment);
    return deployment;
}

json_t *deployment_list_from_bootc(GError **error)
{
    g_autoptr(json_t) answer = ask_status("bootc", error);
    if (!answer)
        return NULL;
    const json_t *status = json_object_get(answer, "status");
    bool rollback_first = json_get_bool(status, "rollbackQueued");

    json_t *list = json_array();
    json_set_bool(add_from_bootc(list, json_object_get(status, "staged")), "staged", true);
    if (rollback_first)
        add_from_bootc(list, json_object_get(status, "rollback"));
    json_t *booted = add_from_bootc(list, json_object_get(status, "booted"));
    json_set_bool(booted, "booted", true);
    json_set_bool(booted, "unlocked", json_is_object(json_object_get(status, "usrOverlay")));
    if (!rollback_first)
        add_from_bootc(list, json_object_get(status, "rollback"));
    json_each (entry, json_object_get(status, "otherDeployments"))
        add_from_bootc(list, entry);
    return list;
}
