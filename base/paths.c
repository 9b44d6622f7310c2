#include "base/paths.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "config.h"

static const struct {
    const char *folder;
    const char *name;
} programs[] = {
    [PROGRAM_PULSAR] = {PULSAR_BINDIR, "pulsar"},
    [PROGRAM_WATCHER] = {PULSAR_LIBEXECDIR, "pulsar-watch"},
    [PROGRAM_UNWINDER] = {PULSAR_LIBEXECDIR, "pulsar-unwind"},
    [PROGRAM_INIT] = {PULSAR_LIBEXECDIR, "pulsar-init"},
    [PROGRAM_SAMPLE] = {PULSAR_LIBEXECDIR, "pulsar-demo"},
};

/* @installed is relative to the prefix, @built to the build folder. */
static char *locate(const char *installed, const char *built, const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_autofree char *folder = g_path_get_dirname(self ? self : "/usr/" PULSAR_BINDIR "/pulsar");

    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++) {
        g_autofree char *suffix = g_strconcat("/", programs[i].folder, NULL);
        if (g_str_has_suffix(folder, suffix)) {
            folder[strlen(folder) - strlen(suffix)] = '\0';
            return g_build_filename("/", folder, installed, name, NULL);
        }
    }
    /* Unit tests run one level down in the build folder. */
    if (g_str_has_suffix(folder, "/tests"))
        *strrchr(folder, '/') = '\0';
    return g_build_filename(folder, built, name, NULL);
}

char *paths_program(Program program)
{
    return locate(programs[program].folder, "", programs[program].name);
}

char *paths_data(const char *name)
{
    return locate(PULSAR_DATADIR, "data", name);
}

char *paths_user_runtime(void)
{
    /* Not g_get_user_runtime_dir(): that falls back to ~/.cache, which outlives the boot. */
    const char *folder = g_getenv("XDG_RUNTIME_DIR");
    if (folder && g_path_is_absolute(folder))
        return g_strdup(folder);
    return g_strdup_printf("/run/user/%u", getuid());
}

char *paths_runtime(GError **error)
{
    g_autofree char *parent = paths_user_runtime();
    g_autofree char *folder = g_build_filename(parent, "pulsar", NULL);

    if (mkdir(folder, 0700) < 0 && errno != EEXIST) {
        fail(error, PULSAR_ERROR_FAILED,
             "cannot create %s: %s; set XDG_RUNTIME_DIR to a private, writable folder", folder,
             g_strerror(errno));
        return NULL;
    }
    struct stat status;
    if (lstat(folder, &status) < 0 || !S_ISDIR(status.st_mode) || status.st_uid != getuid()) {
        fail(error, PULSAR_ERROR_DENIED,
             "%s is not a folder of yours; remove it, or set XDG_RUNTIME_DIR to a private folder",
             folder);
        return NULL;
    }
    if ((status.st_mode & 077) && chmod(folder, 0700) < 0) {
        fail_errno(error, errno, "cannot make %s private", folder);
        return NULL;
    }
    return g_steal_pointer(&folder);
}

char *paths_state(const char *name)
{
    return g_build_filename(g_get_user_state_dir(), "pulsar", name, NULL);
}

char *paths_config(const char *name)
{
    return g_build_filename(g_get_user_config_dir(), "pulsar", name, NULL);
}

bool path_is_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return g_str_has_prefix(path, folder) &&
           (length == 0 || g_str_equal(folder, "/") || !path[length] || path[length] == '/');
}
