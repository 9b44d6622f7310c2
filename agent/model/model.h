#pragma once

/* The local model as `pulsar agent model on` set it up. It is kept in
 * $XDG_STATE_HOME/pulsar/model.json: {schema: 1} and the members below. */

#include "base/json.h"

#define MODEL_UNIT "pulsar-model.service"
#define MODEL_HOST "127.0.0.1"

/* What requests call it, whichever model is loaded, so that agents' settings need not follow. */
#define MODEL_ALIAS "local"

typedef struct {
    char *name; /* as the user knows it */
    char *file; /* the GGUF file, or the first of its parts */
    int port;
    int context; /* in tokens */
    bool at_login;

    char *server; /* llama-server's path, or its image */
    bool in_container;
    char *accelerator; /* "cuda", "vulkan", "cpu", or what else llama.cpp calls it */
    char **arguments;  /* the server's, apart from the model and the key file */
} Model;

/* NULL with no error when the local model is off. */
Model *model_load(GError **error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

/* The same, but being off is PULSAR_ERROR_NOT_FOUND. */
Model *model_require(GError **error);

bool model_save(const Model *model, GError **error);
bool model_forget(GError **error);

/* "http://127.0.0.1:PORT/v1" */
char *model_url(const Model *model);
