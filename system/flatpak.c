#include "system/flatpak.h"

#include "system/files.h"
#include "system/layout.h"

#define SHORT_COMMIT 12

/* @folder is the "active" link of one ref. */
static json_t *describe(const char *folder, const char *id, const char *branch)
{
    g_autofree char *path = g_build_filename(folder, "deploy", NULL);
    g_autoptr(GVariant) deploy = files_variant(path, "(ssasta{sv})");
    if (!deploy)
        return NULL;
    const char *origin = NULL;
    const char *commit = NULL;
    const char *version = NULL;
    g_autoptr(GVariant) details = NULL;
    g_variant_get(deploy, "(&s&sast@a{sv})", &origin, &commit, NULL, NULL, &details);
    (void)g_variant_lookup(details, "appdata-version", "&s", &version);

    json_t *ref = json_object();
    json_set_text(ref, "id", id);
    json_set_text(ref, "branch", branch);
    json_set_text(ref, "version", version);
    json_set_text(ref, "origin", origin);
    json_take_text(ref, "commit", g_strndup(commit, SHORT_COMMIT));

    g_autofree char *metadata = g_build_filename(folder, "metadata", NULL);
    char *runtime = files_assignment(metadata, "Application", "runtime");
    if (runtime)
        json_take_text(ref, "runtime", runtime);
    return ref;
}

/* Beneath @folder lie ARCHITECTURE/BRANCH/active, and for an app the link "current". */
static void add_branches(json_t *refs, const char *folder, const char *id, const char *installation)
{
    g_auto(GStrv) architectures = files_list(folder);
    for (char **architecture = architectures; *architecture; architecture++) {
        if (g_str_equal(*architecture, "current"))
            continue;
        g_autofree char *parent = g_build_filename(folder, *architecture, NULL);
        g_auto(GStrv) branches = files_list(parent);
        for (char **branch = branches; *branch; branch++) {
            g_autofree char *active = g_build_filename(parent, *branch, "active", NULL);
            json_t *ref = describe(active, id, *branch);
            if (!ref)
                continue;
            json_set_text(ref, "installation", installation);
            json_array_append_new(refs, ref);
        }
    }
}

static json_t *collect_kind(const char *kind)
{
    g_autofree char *user = g_build_filename(g_get_user_data_dir(), "flatpak", NULL);
    const char *installations[][2] = {{"system", "/var/lib/flatpak"}, {"user", user}};

    json_t *refs = json_array();
    for (size_t i = 0; i < G_N_ELEMENTS(installations); i++) {
        g_autofree char *parent = g_build_filename(installations[i][1], kind, NULL);
        g_auto(GStrv) ids = files_list(parent);
        for (char **id = ids; *id; id++) {
            if (g_str_has_suffix(*id, ".Locale"))
                continue;
            g_autofree char *folder = g_build_filename(parent, *id, NULL);
            add_branches(refs, folder, *id, installations[i][0]);
        }
    }
    return refs;
}

json_t *flatpak_collect(void)
{
    return json_pack("{so so}", "apps", collect_kind("app"), "runtimes", collect_kind("runtime"));
}

static void render_kind(GString *out, const char *label, const json_t *refs)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    json_each (ref, refs) {
        layout_add(lines, "\n", json_get_text(ref, "id"));
        layout_add(lines, "//", json_get_text(ref, "branch"));
        layout_add(lines, " ", json_get_text(ref, "version"));
        layout_add(lines, " from ", json_get_text(ref, "origin"));
        layout_add(lines, " on ", json_get_text(ref, "runtime"));
        if (g_str_equal(layout_text(ref, "installation"), "user"))
            g_string_append(lines, " (user)");
    }
    if (lines->len)
        layout_row(out, label, "%s", lines->str);
}

void flatpak_render(GString *out, const json_t *flatpak)
{
    render_kind(out, "Flatpaks", json_object_get(flatpak, "apps"));
    render_kind(out, "Runtimes", json_object_get(flatpak, "runtimes"));
}
