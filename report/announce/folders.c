#include "report/announce/folders.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/file.h"

#define RECORD "config-home"

char *folders_usual_state(const char *name)
{
    return g_build_filename(g_get_home_dir(), ".local", "state", "pulsar", name, NULL);
}

char *folders_config_of(char **environment)
{
    const char *value = g_environ_getenv(environment, "XDG_CONFIG_HOME");
    return g_canonicalize_filename(value && *value ? value : ".config", g_get_home_dir());
}

bool folders_record_config(GError **error)
{
    g_autofree char *path = folders_usual_state(RECORD);
    g_autofree char *folder = g_canonicalize_filename(g_get_user_config_dir(), NULL);
    g_autofree char *usual = folders_config_of(NULL);
    bool is_usual = g_str_equal(folder, usual);
    return file_write(path, folder, 0600, is_usual ? NULL : error) || is_usual;
}

static char *recorded_config(void)
{
    g_autofree char *path = folders_usual_state(RECORD);
    g_autofree char *folder = file_read(path, PATH_MAX, NULL, NULL);
    return folder && g_path_is_absolute(folder) ? g_steal_pointer(&folder) : NULL;
}

bool folders_config_is_recorded(void)
{
    g_autofree char *folder = recorded_config();
    return folder != NULL;
}

static bool holds(const char *folder, const char *name, struct stat *status)
{
    g_autofree char *path = g_build_filename(folder, "pulsar", name, NULL);
    return stat(path, status) == 0;
}

bool folders_find_config(char **shell, char **manager, char **found, GError **error)
{
    g_autofree char *of_shell = folders_config_of(shell);
    g_autofree char *recorded = recorded_config();
    g_autofree char *of_manager = folders_config_of(manager);
    g_autofree char *usual = folders_config_of(NULL);
    const char *const folders[] = {of_shell, recorded ? recorded : usual, of_manager, usual};

    const char *chosen = NULL;
    struct stat first = {0};
    struct stat status;
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        if (!holds(folders[i], "config", &status))
            continue;
        if (!chosen) {
            chosen = folders[i];
            first = status;
        } else if (status.st_dev != first.st_dev || status.st_ino != first.st_ino) {
            return fail(error, PULSAR_ERROR_INVALID,
                        "both %s/pulsar/config and %s/pulsar/config exist; keep only one", chosen,
                        folders[i]);
        }
    }
    for (size_t i = 0; !chosen && i < G_N_ELEMENTS(folders); i++)
        if (holds(folders[i], "ignore", &status))
            chosen = folders[i];
    *found = g_strdup(chosen);
    return true;
}
