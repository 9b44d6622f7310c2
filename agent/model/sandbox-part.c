#include "agent/model/sandbox-part.h"

#include "agent/model/key.h"
#include "agent/model/port.h"
#include "agent/model/service.h"

/* Where /home is a link, so is the home folder inside, and nothing is mounted through a link. */
static char *path_inside(const Sandbox *sandbox, const char *path)
{
    g_autofree char *home = g_build_filename(g_get_home_dir(), "/", NULL);
    return g_str_has_prefix(path, home) ? g_build_filename(sandbox->home, path + strlen(home), NULL)
                                        : g_strdup(path);
}

bool model_enter_sandbox(Sandbox *sandbox, G_GNUC_UNUSED GError **error)
{
    json_t *variables = sandbox->agent ? sandbox->agent->variables : NULL;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (variables, name, value)
        sandbox_setenv(sandbox, name, json_string_value(value));

    g_autoptr(Model) model = model_load(NULL);
    g_autofree char *key = model_key_path();
    if (!model)
        return true;

    /* Even while the service is stopped: opencode does not start without it. */
    g_autofree char *inside = path_inside(sandbox, key);
    if (g_file_test(key, G_FILE_TEST_IS_REGULAR))
        sandbox_mount(sandbox, MOUNT_READ_ONLY, key, inside);
    /* Any other program that has taken the port is none of the agent's business. */
    if (port_is_free(model->port) || service_is_listening(model))
        sandbox_forward_port(sandbox, (uint16_t)model->port);
    return true;
}
