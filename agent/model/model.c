#include "agent/model/model.h"

#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"

#define SCHEMA 1
#define RECORD "model.json"
#define RECORD_LIMIT ((size_t)64 * 1024)

static Model *from_json(const json_t *record)
{
    g_autoptr(Model) model = g_new0(Model, 1);
    *model = (Model){
        .name = g_strdup(json_get_text(record, "name")),
        .file = g_strdup(json_get_text(record, "file")),
        .port = (int)json_get_int(record, "port"),
        .context = (int)json_get_int(record, "context"),
        .at_login = json_get_bool(record, "at_login"),
        .server = g_strdup(json_get_text(record, "server")),
        .in_container = json_get_bool(record, "in_container"),
        .accelerator = g_strdup(json_get_text(record, "accelerator")),
        .arguments = json_to_strv(json_object_get(record, "arguments")),
    };
    bool is_sound = json_get_int(record, "schema") == SCHEMA && model->name && model->file &&
                    model->port > 0 && model->port <= G_MAXUINT16 && model->context > 0 &&
                    model->server && model->accelerator && model->arguments[0];
    return is_sound ? g_steal_pointer(&model) : NULL;
}

Model *model_load(GError **error)
{
    g_autofree char *path = paths_state(RECORD);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return NULL;
    g_autofree char *text = file_read(path, RECORD_LIMIT, NULL, error);
    if (!text)
        return NULL;

    g_autoptr(json_t) record = json_loads(text, 0, NULL);
    Model *model = from_json(record);
    if (!model)
        fail(error, PULSAR_ERROR_INVALID,
             "%s is damaged or from a newer Pulsar; 'pulsar agent model off' clears it", path);
    return model;
}

Model *model_require(GError **error)
{
    g_autoptr(GError) cause = NULL;
    Model *model = model_load(&cause);
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    else if (!model)
        fail(error, PULSAR_ERROR_NOT_FOUND, "the local model is off; run 'pulsar agent model on'");
    return model;
}

void model_free(Model *model)
{
    g_free(model->name);
    g_free(model->file);
    g_free(model->server);
    g_free(model->accelerator);
    g_strfreev(model->arguments);
    g_free(model);
}

bool model_save(const Model *model, GError **error)
{
    g_autoptr(json_t) record = json_pack(
        "{si ss ss si si sb ss sb ss so}", "schema", SCHEMA, "name", model->name, "file",
        model->file, "port", model->port, "context", model->context, "at_login", model->at_login,
        "server", model->server, "in_container", model->in_container, "accelerator",
        model->accelerator, "arguments", json_from_strv((const char **)model->arguments));
    g_autofree char *text = json_dumps(record, JSON_INDENT(2));
    g_autofree char *path = paths_state(RECORD);
    return text ? file_write(path, text, 0600, error)
                : fail(error, PULSAR_ERROR_INVALID, "a service takes only paths that are UTF-8");
}

bool model_forget(GError **error)
{
    g_autofree char *path = paths_state(RECORD);
    return file_remove(path, error);
}

char *model_url(const Model *model)
{
    return g_strdup_printf("http://" MODEL_HOST ":%d/v1", model->port);
}
