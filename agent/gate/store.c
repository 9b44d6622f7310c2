#include "agent/gate/store.h"

#include "base/error.h"
#include "base/file.h"

#define FILE_LIMIT ((size_t)64 * 1024 * 1024)
#define KEY_LENGTH 32

char *gate_store_key(const char *text)
{
    char *key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    key[KEY_LENGTH] = '\0';
    return key;
}

char *gate_store_folder(const Project *project)
{
    return g_build_filename(project->state, "gate", NULL);
}

json_t *gate_store_read(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) read_error = NULL;
    g_autofree char *text = file_read(path, FILE_LIMIT, NULL, &read_error);
    if (g_error_matches(read_error, PULSAR_ERROR, PULSAR_ERROR_NOT_FOUND))
        return json_object();
    if (!text) {
        g_propagate_error(error, g_steal_pointer(&read_error));
        return NULL;
    }
    g_autoptr(json_t) object = json_loads(text, 0, NULL);
    if (!json_is_object(object)) {
        fail(error, PULSAR_ERROR_INVALID, "%s is damaged; remove it", path);
        return NULL;
    }
    return g_steal_pointer(&object);
}

bool gate_store_write(const char *folder, const char *name, const json_t *object, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = json_dumps(object, JSON_INDENT(2));
    if (!text)
        return fail(error, PULSAR_ERROR_INVALID, "cannot write %s: not UTF-8 text", path);
    return file_write(path, text, 0600, error);
}

int gate_store_lock(const char *folder, GError **error)
{
    g_autofree char *any_file = g_build_filename(folder, "lock", NULL);
    return file_lock(any_file, error);
}
