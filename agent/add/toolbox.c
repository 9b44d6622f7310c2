#include "agent/add/toolbox.h"

#include "base/error.h"
#include "base/run.h"

/* The first command may have to start the container. */
#define TIMEOUT_MS (5 * 60 * 1000)

static bool succeeds(const char *const *argv, GError **error)
{
    g_autofree char *output = run_capture(argv, TIMEOUT_MS, NULL, error);
    return output;
}

bool toolbox_is_available(void)
{
    g_autofree char *path = g_find_program_in_path("toolbox");
    return path;
}

bool toolbox_exists(void)
{
    return toolbox_has_folder("/");
}

bool toolbox_make_folder(const char *path, GError **error)
{
    return succeeds((const char *[]){TOOLBOX_RUN, "sudo", "mkdir", "-p", path, NULL}, error);
}

bool toolbox_has_folder(const char *path)
{
    return succeeds((const char *[]){TOOLBOX_RUN, "test", "-d", path, NULL}, NULL);
}

bool toolbox_remove_folder(const char *path, GError **error)
{
    if (!g_str_has_prefix(path, TOOLBOX_PREFIXES "/") || strstr(path, ".."))
        return fail(error, PULSAR_ERROR_INVALID, "%s is not a prefix of Pulsar's", path);
    return succeeds((const char *[]){TOOLBOX_RUN, "sudo", "rm", "-rf", path, NULL}, error);
}

char *toolbox_view_of(const char *path)
{
    g_autofree char *home = g_strconcat(g_get_home_dir(), "/", NULL);
    return g_strconcat(g_str_has_prefix(path, home) ? "" : "/run/host", path, NULL);
}

/* toolbox passes on few variables, and an agent's keys, proxies and tie to the local model are all
 * variables. They go by a private file, since anyone can read a command line. */
char *toolbox_shim(const char *program)
{
    g_autofree char *run = g_strjoin(" ", TOOLBOX_RUN, NULL);
    return g_strdup_printf(
        "#!/bin/sh -e\n"
        "variables=$(mktemp \"${XDG_RUNTIME_DIR:-/tmp}/pulsar-variables.XXXXXX\")\n"
        "(unset PATH LD_LIBRARY_PATH LD_PRELOAD PWD SHELL; export -p) >\"$variables\"\n"
        "exec %s sh -ec '. \"$0\"; rm \"$0\"; exec \"$@\"' \"$variables\" %s \"$@\"\n",
        run, program);
}
