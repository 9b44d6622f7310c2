#include "agent/add/receipt.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agent/add/registration.h"
#include "agent/add/toolbox.h"
#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/run.h"

#define SCHEMA 1
#define RECEIPT_LIMIT ((size_t)1024 * 1024)
#define REMOVAL_TIMEOUT_MS (10 * 60 * 1000)

struct Receipt {
    char *file;
    json_t *made;
    Fd lock;
};

static const char *path_of(const json_t *item)
{
    return json_get_text(item, "path");
}

static bool make_folder(const json_t *item, GError **error)
{
    const char *path = path_of(item);
    if (mkdir(path, 0700) < 0 && errno != EEXIST)
        return fail_errno(error, errno, "cannot create %s", path);
    return access(path, F_OK) == 0 ||
           fail(error, PULSAR_ERROR_INVALID, "%s is a link to a folder that is missing", path);
}

static bool is_folder(const json_t *item)
{
    struct stat status;
    return lstat(path_of(item), &status) == 0 && S_ISDIR(status.st_mode);
}

/* One that has been put to use since stays. */
static bool remove_folder(const json_t *item, G_GNUC_UNUSED GError **error)
{
    (void)rmdir(path_of(item));
    return true;
}

static bool make_link(const json_t *item, GError **error)
{
    return symlink(json_get_text(item, "target"), path_of(item)) == 0 ||
           fail_errno(error, errno, "cannot create %s", path_of(item));
}

static bool is_same_link(const json_t *item)
{
    g_autofree char *target = g_file_read_link(path_of(item), NULL);
    return target && g_strcmp0(target, json_get_text(item, "target")) == 0;
}

static bool make_script(const json_t *item, GError **error)
{
    return file_write(path_of(item), json_get_text(item, "text"), 0755, error);
}

static bool is_same_script(const json_t *item)
{
    g_autofree char *text = file_read(path_of(item), RECEIPT_LIMIT, NULL, NULL);
    return text && g_strcmp0(text, json_get_text(item, "text")) == 0;
}

static bool remove_file(const json_t *item, GError **error)
{
    return file_remove(path_of(item), error);
}

static bool remove_prefix(const json_t *item, GError **error)
{
    if (!strstr(path_of(item), "/pulsar/agents/") || strstr(path_of(item), "/../"))
        return fail(error, PULSAR_ERROR_INVALID, "%s is not a prefix of Pulsar's", path_of(item));
    const char *argv[] = {"rm", "-rf", "--", path_of(item), NULL};
    g_autofree char *output = run_capture(argv, REMOVAL_TIMEOUT_MS, NULL, error);
    return output;
}

static bool make_in_toolbox(const json_t *item, GError **error)
{
    return toolbox_make_folder(path_of(item), error);
}

static bool is_in_toolbox(const json_t *item)
{
    return toolbox_has_folder(path_of(item));
}

static bool remove_in_toolbox(const json_t *item, GError **error)
{
    return toolbox_remove_folder(path_of(item), error);
}

typedef struct {
    const char *name;
    const char *noun; /* comes before the path; NULL if not worth a line */
    bool (*make)(const json_t *item, GError **error);
    bool (*is_intact)(const json_t *item);
    bool (*undo)(const json_t *item, GError **error);
} ItemKind;

static const ItemKind *kind_of(const json_t *item)
{
    static const ItemKind kinds[] = {
        {"folder", NULL, make_folder, is_folder, remove_folder},
        {"link", "the link", make_link, is_same_link, remove_file},
        {"script", "the shim", make_script, is_same_script, remove_file},
        {"server", "the MCP server in", registration_make, registration_is_intact,
         registration_undo},
        {"provider", "the provider in", registration_make, registration_is_intact,
         registration_undo},
        {"prefix", "the installation in", make_folder, is_folder, remove_prefix},
        {"toolbox", "the toolbox's", make_in_toolbox, is_in_toolbox, remove_in_toolbox},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_strcmp0(kinds[i].name, json_get_text(item, "kind")) == 0)
            return &kinds[i];
    return NULL;
}

static bool is_kind(const json_t *item, const char *name)
{
    return g_str_equal(kind_of(item)->name, name);
}

static char *file_of(const char *agent)
{
    g_autofree char *name = g_strconcat("agents/", agent, ".json", NULL);
    return paths_state(name);
}

static json_t *read_items(const char *file, GError **error)
{
    if (access(file, F_OK) < 0)
        return json_array();
    g_autofree char *text = file_read(file, RECEIPT_LIMIT, NULL, error);
    if (!text)
        return NULL;

    g_autoptr(json_t) root = json_loads(text, 0, NULL);
    json_t *made = json_object_get(root, "made");
    bool is_sound = json_is_array(made) && json_get_int(root, "schema") == SCHEMA;
    json_each (item, made)
        is_sound = is_sound && kind_of(item) && path_of(item);
    if (is_sound)
        return json_incref(made);
    fail(error, PULSAR_ERROR_INVALID,
         "%s is damaged or from a newer Pulsar; deleting it forgets what was added", file);
    return NULL;
}

Receipt *receipt_open(const char *agent, GError **error)
{
    g_autoptr(Receipt) receipt = g_new0(Receipt, 1);
    receipt->file = file_of(agent);
    receipt->lock = file_lock(receipt->file, error);
    receipt->made = receipt->lock >= 0 ? read_items(receipt->file, error) : NULL;
    return receipt->made ? g_steal_pointer(&receipt) : NULL;
}

void receipt_free(Receipt *receipt)
{
    if (receipt->lock >= 0)
        fd_close(receipt->lock);
    json_decref(receipt->made);
    g_free(receipt->file);
    g_free(receipt);
}

static bool save(const Receipt *receipt, GError **error)
{
    if (!receipt_length(receipt))
        return file_remove(receipt->file, error);
    g_autoptr(json_t) root = json_pack("{si sO}", "schema", SCHEMA, "made", receipt->made);
    g_autofree char *text = json_dumps(root, JSON_INDENT(2));
    return text ? file_write(receipt->file, text, 0600, error)
                : fail(error, PULSAR_ERROR_INVALID, "agents take only paths that are UTF-8");
}

size_t receipt_length(const Receipt *receipt)
{
    return json_array_size(receipt->made);
}

json_t *receipt_item(const char *kind, const char *path, const char *key, const char *value)
{
    json_t *item = json_pack("{ss so}", "kind", kind, "path", json_text(path));
    if (key)
        json_set_text(item, key, value);
    return item;
}

static gssize index_of(const json_t *made, const char *path)
{
    json_each (item, made)
        if (g_str_equal(path_of(item), path))
            return (gssize)item_index;
    return -1;
}

const json_t *receipt_find(const Receipt *receipt, const char *path)
{
    gssize index = index_of(receipt->made, path);
    const json_t *item = index >= 0 ? json_array_get(receipt->made, (size_t)index) : NULL;
    return item && kind_of(item)->is_intact(item) ? item : NULL;
}

static bool make_one(Receipt *receipt, json_t *item, GError **error)
{
    gssize earlier = index_of(receipt->made, path_of(item));
    if (earlier >= 0)
        json_array_remove(receipt->made, (size_t)earlier);
    json_array_append(receipt->made, item);
    if (save(receipt, error) && kind_of(item)->make(item, error))
        return true;
    json_array_remove(receipt->made, receipt_length(receipt) - 1);
    (void)save(receipt, NULL);
    return false;
}

/* A folder that several agents need is on each one's receipt, so that it goes with the last. */
static bool was_made_for_another(const Receipt *receipt, const char *folder)
{
    if (index_of(receipt->made, folder) >= 0)
        return false;
    for (const AgentKind *kind = agent_kinds; kind->name; kind++) {
        g_autofree char *file = file_of(kind->name);
        g_autoptr(json_t) made = read_items(file, NULL);
        if (index_of(made, folder) >= 0)
            return true;
    }
    return false;
}

bool receipt_make(Receipt *receipt, json_t *item, GError **error)
{
    const char *path = path_of(item);
    const char *slash = is_kind(item, "toolbox") ? NULL : path;
    while (slash && (slash = strchr(slash + 1, '/'))) {
        g_autofree char *above = g_strndup(path, (size_t)(slash - path));
        g_autoptr(json_t) folder = receipt_item("folder", above, NULL, NULL);
        bool is_ours = access(above, F_OK) < 0 || was_made_for_another(receipt, above);
        if (is_ours && !make_one(receipt, folder, error))
            return false;
    }
    return make_one(receipt, item, error);
}

static bool undo_at(Receipt *receipt, size_t index, Say say, GError **error)
{
    const json_t *item = json_array_get(receipt->made, index);
    const ItemKind *kind = kind_of(item);
    bool is_intact = kind->is_intact(item);
    if (!(is_intact ? kind->undo(item, error) : registration_is_readable(item, error)))
        return false;
    if (say && kind->noun)
        say(is_intact ? "Removed %s %s" : "Skipped %s %s: it has been changed or removed since",
            kind->noun, path_of(item));
    json_array_remove(receipt->made, index);
    return save(receipt, error);
}

bool receipt_undo(Receipt *receipt, const char *path, GError **error)
{
    gssize index = index_of(receipt->made, path);
    return index < 0 || undo_at(receipt, (size_t)index, NULL, error);
}

bool receipt_undo_after(Receipt *receipt, size_t kept, Say say, GError **error)
{
    while (receipt_length(receipt) > kept)
        if (!undo_at(receipt, receipt_length(receipt) - 1, say, error))
            return false;
    return true;
}

/* PATH may spell a folder otherwise: /home for /var/home, or ~/.local/share/../bin. */
static bool is_same_file(const char *path, const char *other)
{
    g_autofree char *real = realpath(path, NULL);
    g_autofree char *other_real = realpath(other, NULL);
    return real && g_strcmp0(real, other_real) == 0;
}

const char *receipt_installation(const char *agent, const char *program)
{
    g_autofree char *file = file_of(agent);
    g_autoptr(json_t) made = read_items(file, NULL);
    json_each (item, made)
        if (is_same_file(path_of(item), program) && kind_of(item)->is_intact(item))
            return is_kind(item, "script") ? "toolbox" : "prefix";
    return NULL;
}
