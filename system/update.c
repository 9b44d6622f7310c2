#include "system/update.h"

#include "base/error.h"
#include "base/run.h"
#include "system/deployment.h"
#include "system/deployments.h"
#include "system/files.h"
#include "system/layout.h"
#include "system/sysroot.h"

#define TIMEOUT_MS 120000
#define RPM_OSTREE_UNCHANGED 77

static const char *release_of(const json_t *deployment)
{
    const char *base = json_get_text(deployment, "base_checksum");
    return base ? base : layout_text(deployment, "checksum");
}

/* From the remote's summary, since pulling even one commit takes root. */
static bool read_summary(json_t *offer, const char *repo, const char *remote, const char *ref,
                         GError **error)
{
    const char *argv[] = {"ostree", "remote", "summary", "--repo", repo, remote, NULL};
    g_autofree char *text = run_capture(argv, TIMEOUT_MS, NULL, error);
    if (!text)
        return false;
    g_autofree char *escaped = g_regex_escape_string(ref, -1);
    /* A remote with a collection ID lists its branches as "(ID, BRANCH)". */
    g_autofree char *pattern = g_strdup_printf(
        "^\\* (?:%s|\\(\\S+, %s\\))\n +Latest Commit.*\n +([0-9a-f]{64})\n((?: .*\n)*)", escaped,
        escaped);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!regex || !g_regex_match(regex, text, 0, &match))
        return fail(error, PULSAR_ERROR_NOT_FOUND, "the remote %s does not offer %s", remote, ref);

    g_autofree char *details = g_match_info_fetch(match, 2);
    json_take_text(offer, "checksum", g_match_info_fetch(match, 1));
    json_take_text(offer, "version",
                   files_field(details, -1, "    Version (ostree.commit.version):"));
    json_take_text(offer, "time",
                   files_field(details, -1, "    Timestamp (ostree.commit.timestamp):"));
    return true;
}

static bool read_local_ref(json_t *offer, const char *repo, const char *ref, GError **error)
{
    const char *argv[] = {"ostree", "rev-parse", "--repo", repo, ref, NULL};
    g_autofree char *checksum = run_capture(argv, TIMEOUT_MS, NULL, error);
    if (checksum)
        (void)sysroot_read_commit(offer, repo, g_strstrip(checksum));
    return checksum;
}

/* A mirror that lags offers another commit, but not a newer one. */
static bool is_older(const json_t *offer, const json_t *current)
{
    g_autoptr(GDateTime) offered = g_date_time_new_from_iso8601(layout_text(offer, "time"), NULL);
    g_autoptr(GDateTime) built = g_date_time_new_from_iso8601(layout_text(current, "time"), NULL);
    return offered && built && g_date_time_compare(offered, built) < 0;
}

static bool is_newer(const json_t *offer, const json_t *current)
{
    return !g_str_equal(release_of(offer), release_of(current)) && !is_older(offer, current);
}

static void set_available(json_t *update, const json_t *offer)
{
    json_set_bool(update, "available", true);
    json_set_text(update, "version", json_get_text(offer, "version"));
    json_set_text(update, "checksum", release_of(offer));
}

static bool ask_ostree(json_t *update, const json_t *current, GError **error)
{
    g_autofree char *remote = g_strdup(json_get_text(current, "origin"));
    if (!remote || json_get_bool(current, "container"))
        return fail(error, PULSAR_ERROR_FAILED, "this deployment follows no ostree branch");
    g_autofree char *repo = g_build_filename(sysroot_path(), "ostree/repo", NULL);
    char *ref = remote;
    (void)strsep(&ref, ":");

    g_autoptr(json_t) offer = deployment_new();
    if (!(ref ? read_summary(offer, repo, remote, ref, error)
              : read_local_ref(offer, repo, remote, error)))
        return false;
    if (is_newer(offer, current))
        set_available(update, offer);
    return true;
}

static bool ask_rpm_ostree(json_t *update, const json_t *current, GError **error)
{
    const char *argv[] = {"rpm-ostree", "upgrade", "--check", NULL};
    int status = 0;
    g_autofree char *text = run_capture(argv, TIMEOUT_MS, &status, error);
    if (!text)
        return false;
    if (status != 0 && status != RPM_OSTREE_UNCHANGED)
        return fail(error, PULSAR_ERROR_FAILED, "run `rpm-ostree upgrade --check` to see why");
    /* It looks for the image's record in the layered commit, finds none, and says "no updates". */
    if (status != 0 && json_get_bool(current, "container") &&
        json_get_text(current, "base_checksum"))
        return fail(error, PULSAR_ERROR_FAILED,
                    "rpm-ostree's check misses a new container image while packages are layered; "
                    "`rpm-ostree upgrade` finds and stages one");
    json_set_bool(update, "available", status == 0);
    return true;
}

static bool ask_bootc(json_t *update, GError **error)
{
    const char *argv[] = {"bootc", "upgrade", "--check", NULL};
    g_autofree char *text = run_capture(argv, TIMEOUT_MS, NULL, error);
    if (!text)
        return false;
    bool available = strstr(text, "Update available");
    if (!available && !strstr(text, "No changes"))
        return fail(error, PULSAR_ERROR_FAILED, "bootc's answer was not understood");
    json_set_bool(update, "available", available);
    json_take_text(update, "version", files_field(text, -1, "  Version:"));
    return true;
}

static bool ask(const char *manager, json_t *update, const json_t *current, GError **error)
{
    if (g_str_equal(manager, "rpm-ostree"))
        return ask_rpm_ostree(update, current, error);
    return g_str_equal(manager, "bootc") ? ask_bootc(update, error)
                                         : ask_ostree(update, current, error);
}

/* The answer is the @staged update, unless the remote is known to have another. bootc calls a
 * staged update no update, and rpm-ostree looks no further than it. */
static void answer_with_staged(const char *manager, json_t *update, const json_t *current,
                               const json_t *staged)
{
    if (!g_str_equal(manager, "rpm-ostree") && ask(manager, update, current, NULL) &&
        json_get_bool(update, "available") &&
        !g_str_equal(layout_text(update, "checksum"), release_of(staged)))
        return;
    set_available(update, staged);
    json_set_bool(update, "staged", true);
}

json_t *update_check(GError **error)
{
    g_autoptr(json_t) status = deployments_collect();
    if (!deployments_require(status, error))
        return NULL;
    json_t *current =
        json_array_get(json_object_get(status, "deployments"), deployments_current(status));
    g_autoptr(json_t) update = json_pack("{sb sb sO sn sn}", "available", false, "staged", false,
                                         "current", current, "version", "checksum");
    const char *manager = layout_text(status, "manager");
    const json_t *staged = json_object_get(status, "staged");
    if (json_is_object(staged) && is_newer(staged, current)) {
        answer_with_staged(manager, update, current, staged);
    } else if (!ask(manager, update, current, error)) {
        g_prefix_error(error, "cannot tell whether there is an update: ");
        return NULL;
    }
    return g_steal_pointer(&update);
}

void update_render(GString *out, const json_t *update)
{
    g_autoptr(GString) name = g_string_new(NULL);
    deployment_add_name(name, "", json_object_get(update, "current"));
    layout_row(out, "Current", "%s", name->str);

    g_string_assign(name, json_get_bool(update, "available") ? "available" : "none");
    deployment_add_name(name, ": ", update);
    layout_row(out, "Update", "%s%s", name->str,
               json_get_bool(update, "staged") ? "; the next boot starts it" : "");
}
