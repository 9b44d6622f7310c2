#include "system/sysroot.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/format.h"
#include "system/deployment.h"
#include "system/files.h"

#define BOOTED_FILE "/run/ostree-booted"
#define RUN_STATE "/run/ostree"
#define COMMIT_TYPE "(a{sv}aya(say)sstayay)"
#define CHECKSUM_LENGTH 64

enum {
    COMMIT_METADATA = 0,
    COMMIT_PARENT = 1,
    COMMIT_TIME = 5
};

const char *sysroot_path(void)
{
    const char *other = g_getenv("OSTREE_SYSROOT");
    if (other && *other)
        return other;
    return access(BOOTED_FILE, F_OK) == 0 ? "/" : NULL;
}

bool sysroot_is_another(void)
{
    const char *path = sysroot_path();
    return path && !g_str_equal(path, "/");
}

static GVariant *load_commit(const char *repo, const char *checksum)
{
    if (strlen(checksum) != CHECKSUM_LENGTH)
        return NULL;
    g_autofree char *path =
        g_strdup_printf("%s/objects/%.2s/%s.commit", repo, checksum, checksum + 2);
    return files_variant(path, COMMIT_TYPE);
}

static char *parent_checksum(GVariant *commit)
{
    g_autoptr(GVariant) parent = g_variant_get_child_value(commit, COMMIT_PARENT);
    size_t size = 0;
    const uint8_t *bytes = g_variant_get_fixed_array(parent, &size, 1);
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

static void describe_commit(json_t *deployment, GVariant *commit)
{
    static const char *const keys[][2] = {
        {"version", "version"},
        {"digest", "ostree.manifest-digest"},
    };
    g_autoptr(GVariant) metadata = g_variant_get_child_value(commit, COMMIT_METADATA);
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const char *value = NULL;
        if (g_variant_lookup(metadata, keys[i][1], "&s", &value))
            json_set_text(deployment, keys[i][0], value);
    }
    /* A container image has its version among its labels. */
    const char *text = NULL;
    if (g_variant_lookup(metadata, "ostree.container.image-config", "&s", &text)) {
        g_autoptr(json_t) image = json_loads(text, 0, NULL);
        const json_t *labels = json_object_get(json_object_get(image, "config"), "Labels");
        const char *version = json_get_text(labels, "org.opencontainers.image.version");
        if (version)
            json_set_text(deployment, "version", version);
    }
    uint64_t seconds = 0;
    g_variant_get_child(commit, COMMIT_TIME, "t", &seconds);
    seconds = MIN(GUINT64_FROM_BE(seconds), G_MAXUINT32);
    json_take_text(deployment, "time", format_time((int64_t)seconds * G_USEC_PER_SEC));
}

bool sysroot_read_commit(json_t *deployment, const char *repo, const char *checksum)
{
    json_set_text(deployment, "checksum", checksum);
    g_autoptr(GVariant) commit = load_commit(repo, checksum);
    if (!commit)
        return false;
    describe_commit(deployment, commit);

    /* Layered packages make a local commit; the release is its parent. */
    g_autoptr(GVariant) metadata = g_variant_get_child_value(commit, COMMIT_METADATA);
    gboolean layered = false;
    if (g_variant_lookup(metadata, "rpmostree.clientlayer", "b", &layered) && layered) {
        g_autofree char *parent = parent_checksum(commit);
        g_autoptr(GVariant) base = load_commit(repo, parent);
        json_set_text(deployment, "base_checksum", parent);
        if (base)
            describe_commit(deployment, base);
    }
    return true;
}

/* With @hashed, each is "SHA256:NAME". */
static void add_packages(json_t *names, GKeyFile *origin, const char *group, const char *key,
                         bool hashed)
{
    g_auto(GStrv) items = g_key_file_get_string_list(origin, group, key, NULL, NULL);
    for (char **item = items; item && *item; item++) {
        const char *colon = hashed ? strchr(*item, ':') : NULL;
        json_array_append_new(names, json_text(colon ? colon + 1 : *item));
    }
}

static void read_origin(json_t *deployment, const char *folder)
{
    g_autofree char *path = g_strconcat(folder, ".origin", NULL);
    g_autoptr(GKeyFile) origin = g_key_file_new();
    if (!g_key_file_load_from_file(origin, path, G_KEY_FILE_KEEP_TRANSLATIONS, NULL))
        return;

    char *source = g_key_file_get_string(origin, "origin", "container-image-reference", NULL);
    json_set_bool(deployment, "container", source);
    if (!source)
        source = g_key_file_get_string(origin, "origin", "refspec", NULL);
    if (!source)
        source = g_key_file_get_string(origin, "origin", "baserefspec", NULL);
    json_take_text(deployment, "origin", source);
    json_set_bool(deployment, "pinned",
                  g_key_file_get_boolean(origin, "libostree-transient", "pinned", NULL));
    json_set_bool(deployment, "unlocked", g_key_file_has_key(origin, "origin", "unlocked", NULL));

    json_t *layered = json_object_get(deployment, "layered_packages");
    add_packages(layered, origin, "packages", "requested", false);
    add_packages(layered, origin, "packages", "requested-local", true);
    add_packages(json_object_get(deployment, "removed_packages"), origin, "overrides", "remove",
                 false);
}

/* Under composefs the root is an overlay, and the initramfs recorded what lies beneath it. */
static bool is_booted(const char *folder)
{
    struct stat root;
    struct stat own;
    if (stat("/", &root) < 0 || stat(folder, &own) < 0)
        return false;
    uint64_t device = root.st_dev;
    uint64_t inode = root.st_ino;
    g_autoptr(GVariant) record = files_variant(BOOTED_FILE, "a{sv}");
    if (record)
        (void)g_variant_lookup(record, "backing-root-device-inode", "(tt)", &device, &inode);
    return own.st_dev == device && own.st_ino == inode;
}

static bool is_unlocked_for_now(const char *name)
{
    g_autofree char *folder = g_build_filename(RUN_STATE, "deployment-state", name, NULL);
    g_auto(GStrv) flags = files_list(folder);
    return g_strv_contains((const char *const *)flags, "unlocked-development") ||
           g_strv_contains((const char *const *)flags, "unlocked-transient");
}

/* @name is CHECKSUM.SERIAL. */
static json_t *read_deployment(const char *sysroot, const char *os, const char *name)
{
    g_autofree char *folder = g_build_filename(sysroot, "ostree/deploy", os, "deploy", name, NULL);
    g_autofree char *repo = g_build_filename(sysroot, "ostree/repo", NULL);
    g_autofree char *checksum = g_strndup(name, strcspn(name, "."));

    json_t *deployment = deployment_new();
    json_set_text(deployment, "os", os);
    json_set_bool(deployment, "booted", is_booted(folder));
    (void)sysroot_read_commit(deployment, repo, checksum);
    read_origin(deployment, folder);
    if (is_unlocked_for_now(name))
        json_set_bool(deployment, "unlocked", true);
    return deployment;
}

static json_t *read_staged(void)
{
    g_autoptr(GVariant) record = files_variant(RUN_STATE "/staged-deployment", "a{sv}");
    g_autoptr(GVariant) target =
        record ? g_variant_lookup_value(record, "target", G_VARIANT_TYPE_VARDICT) : NULL;
    const char *os = NULL;
    const char *name = NULL;
    if (!target || !g_variant_lookup(target, "osname", "&s", &os) ||
        !g_variant_lookup(target, "name", "&s", &name))
        return NULL;
    json_t *deployment = read_deployment("/", os, name);
    json_set_bool(deployment, "staged", true);
    return deployment;
}

/* An entry boots ostree=/ostree/boot.N/OS/KERNEL/N, which links to the deployment. */
static json_t *read_entry(const char *sysroot, const char *entry)
{
    g_autofree char *options = files_field(entry, -1, "options");
    const char *start = options ? strstr(options, "ostree=/ostree/boot.") : NULL;
    if (!start)
        return NULL;
    start += strlen("ostree=");
    g_autofree char *link = g_strndup(start, strcspn(start, " \t"));
    g_auto(GStrv) parts = g_strsplit(link, "/", -1);
    g_autofree char *path = g_build_filename(sysroot, link, NULL);
    g_autofree char *target = g_file_read_link(path, NULL);
    if (!target || g_strv_length(parts) != 6)
        return NULL;
    g_autofree char *name = g_path_get_basename(target);
    return read_deployment(sysroot, parts[3], name);
}

static int compare_highest_version_first(const void *a, const void *b)
{
    g_autofree char *first = files_field(*(char *const *)a, -1, "version");
    g_autofree char *second = files_field(*(char *const *)b, -1, "version");
    return strverscmp(second ? second : "", first ? first : "");
}

json_t *sysroot_deployments(const char *sysroot, GError **error)
{
    g_autofree char *folder = g_build_filename(sysroot, "boot/loader/entries", NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);
    g_auto(GStrv) names = files_list(folder);
    for (char **name = names; *name; name++)
        if (g_pattern_match_simple("ostree-*.conf", *name))
            g_ptr_array_add(entries, files_value(folder, *name));
    if (entries->len == 0) {
        fail_errno(error, access(folder, R_OK) < 0 ? errno : ENOENT,
                   "cannot read the boot entries in %s", folder);
        return NULL;
    }
    g_ptr_array_sort(entries, compare_highest_version_first);

    g_autoptr(json_t) list = json_array();
    json_t *staged = sysroot_is_another() ? NULL : read_staged();
    if (staged)
        json_array_append_new(list, staged);
    for (size_t i = 0; i < entries->len; i++) {
        /* Passing over one would shift the indices by which the others are pinned. */
        if (json_array_append_new(list, read_entry(sysroot, entries->pdata[i])) < 0) {
            fail(error, PULSAR_ERROR_INVALID,
                 "a boot entry in %s is unreadable or leads to no deployment", folder);
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}
