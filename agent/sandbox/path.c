#include "agent/sandbox/path.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "report/announce/folders.h"

char *path_resolve(const char *path)
{
    g_autofree char *whole = g_canonicalize_filename(path, NULL);
    g_autofree char *head = g_strdup(whole);
    for (char *cut = NULL; (cut = strrchr(head, '/')); *cut = '\0') {
        g_autofree char *real = realpath(head, NULL);
        if (real)
            return g_build_filename(real, whole + strlen(head), NULL);
    }
    return g_steal_pointer(&whole);
}

bool path_check_showable(const char *path, GError **error)
{
    g_autofree char *config = paths_config("");
    g_autofree char *state = paths_state("");
    /* The watcher looks in these two, wherever this shell keeps its own. */
    g_autofree char *usual_config_home = folders_config_of(NULL);
    g_autofree char *usual_config = g_build_filename(usual_config_home, "pulsar", NULL);
    g_autofree char *usual_state = folders_usual_state("");
    g_autofree char *homes = g_build_filename(g_get_user_data_dir(), "pulsar", "sandbox", NULL);
    g_autofree char *runtime = paths_user_runtime();
    g_autofree char *sessions = g_build_filename(runtime, "pulsar", NULL);
    const struct {
        const char *path;
        const char *what;
        bool parts_too;
    } hidden[] = {
        {g_get_home_dir(), "the whole home folder"}, {config, "Pulsar's settings", true},
        {state, "Pulsar's records", true},           {homes, "the homes of other sandboxes", true},
        {usual_config, "Pulsar's settings", true},   {usual_state, "Pulsar's records", true},
        {sessions, "the sockets of your session"},   {"/tmp", "the sockets in /tmp"},
        {"/run/dbus", "the system's sockets"},       {"/proc", "your other processes", true},
        {"/var/log/journal", "the journal"},         {"/var/lib/systemd/coredump", "stored cores"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(hidden); i++) {
        g_autofree char *real = path_resolve(hidden[i].path);
        if (path_is_within(real, path) || (hidden[i].parts_too && path_is_within(path, real)))
            return fail(error, PULSAR_ERROR_DENIED, "%s would show %s", path, hidden[i].what);
    }
    return true;
}

bool path_is_exposed(const char *path, char *const *writable)
{
    g_autofree char *step = g_strdup(path);
    for (char *slash = step + strlen(step); slash; slash = strrchr(step, '/')) {
        *slash = '\0';
        g_autofree char *real = realpath(step, NULL);
        for (char *const *folder = writable; real && *folder; folder++)
            if (path_is_within(real, *folder))
                return true;
    }
    return false;
}

char *path_find_program(const char *name, char *const *writable)
{
    g_auto(GStrv) folders = g_strsplit(g_getenv("PATH") ?: USUAL_PATH, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *path = g_build_filename(*folder, name, NULL);
        if (g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            access(path, X_OK) == 0 && !path_is_exposed(path, writable))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static int compare_paths(const void *one, const void *other, G_GNUC_UNUSED void *data)
{
    return strcmp(one, other);
}

GTree *path_tree_new(GDestroyNotify free_value)
{
    return g_tree_new_full(compare_paths, NULL, g_free, free_value);
}
