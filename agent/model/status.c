#include "agent/model/status.h"

#include "agent/model/gguf.h"
#include "agent/model/key.h"
#include "agent/model/server.h"
#include "agent/model/service.h"
#include "base/error.h"

static const char *const state_names[] = {
    [SERVICE_STOPPED] = "stopped",
    [SERVICE_LOADING] = "loading",
    [SERVICE_READY] = "ready",
    [SERVICE_FAILED] = "failed",
};

/* A stopped service is sound only if it could start. */
static ServiceState examine(const Model *model, GError **error)
{
    ServiceState state = service_state(model, error);
    if (state != SERVICE_STOPPED)
        return state;
    g_autofree char *file = gguf_check(model->file, error);
    if (!file)
        return SERVICE_FAILED;
    if (!service_exists())
        fail(error, PULSAR_ERROR_NOT_FOUND, "its service is gone; run 'pulsar agent model on'");
    else if (!model->in_container && !g_file_test(model->server, G_FILE_TEST_IS_EXECUTABLE))
        fail(error, PULSAR_ERROR_NOT_FOUND, "%s is gone; run 'pulsar agent model on'",
             model->server);
    else
        return SERVICE_STOPPED;
    return SERVICE_FAILED;
}

json_t *model_status_collect(GError **error)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Model) model = model_load(&problem);
    if (problem) {
        g_propagate_error(error, g_steal_pointer(&problem));
        return NULL;
    }
    json_t *status = json_pack("{sb ss}", "enabled", model != NULL, "state",
                               model ? state_names[examine(model, &problem)] : "off");
    if (!model)
        return status;
    json_set_text(status, "problem", problem ? problem->message : NULL);
    json_set_text(status, "model", model->name);
    json_set_text(status, "file", model->file);
    json_take_text(status, "url", model_url(model));
    json_take_text(status, "key_file", model_key_path());
    json_set_int(status, "context", model->context);
    json_set_bool(status, "at_login", model->at_login);
    json_set_text(status, "server", model->server);
    json_set_bool(status, "container", model->in_container);
    json_set_text(status, "accelerator", model->accelerator);
    json_set_bool(status, "limits_origins", server_limits_origins(model));
    return status;
}

void model_status_render(GString *out, const json_t *status)
{
    if (!json_get_bool(status, "enabled")) {
        g_string_append(out, "The local model is off. Turn it on with 'pulsar agent model on'.\n");
        return;
    }
    const char *problem = json_get_text(status, "problem");
    g_string_append_printf(
        out,
        "State     %s%s%s\n"
        "Model     %s, with a context of %" G_GINT64_FORMAT " tokens\n"
        "File      %s\n"
        "Server    %s (%s%s)\n"
        "Address   %s\n"
        "Key file  %s\n"
        "Origins   %s\n"
        "Starts    %s\n",
        json_get_text(status, "state"), problem ? ": " : "", problem ? problem : "",
        json_get_text(status, "model"), json_get_int(status, "context"),
        json_get_text(status, "file"), json_get_text(status, "server"),
        json_get_bool(status, "container") ? "podman, " : "", json_get_text(status, "accelerator"),
        json_get_text(status, "url"), json_get_text(status, "key_file"),
        json_get_bool(status, "limits_origins")
            ? "no other web origin is allowed"
            : "this llama.cpp cannot limit them; the key keeps web pages out",
        json_get_bool(status, "at_login") ? "at login"
                                          : "when 'pulsar agent ask --local' needs it");
}

static json_t *check_model(G_GNUC_UNUSED const Settings *settings)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Model) model = model_load(&problem);
    ServiceState state = model ? examine(model, &problem) : SERVICE_STOPPED;
    if (problem)
        return check_result(problem->code == PULSAR_ERROR_DENIED ? CHECK_FAIL : CHECK_WARN,
                            problem->message, "the local model cannot be used");
    if (!model)
        return check_result(CHECK_SKIP, NULL, "the local model is off");
    return check_result(CHECK_OK, NULL, "%s is %s", model->name,
                        state == SERVICE_STOPPED ? "set up, and starts when it is needed"
                                                 : state_names[state]);
}

const Check model_checks[] = {
    {"model", check_model},
    {0},
};
