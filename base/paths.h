#pragma once

/* Where Pulsar's own files are. Installed ones are found from the running executable, so the
 * build folder and any prefix work alike. */

#include <glib.h>
#include <stdbool.h>

typedef enum {
    PROGRAM_PULSAR,
    PROGRAM_WATCHER,
    PROGRAM_UNWINDER,
    PROGRAM_INIT,   /* the first process of a sandbox */
    PROGRAM_SAMPLE, /* what `pulsar demo` crashes */
} Program;

/* The absolute path of one of Pulsar's executables. */
char *paths_program(Program program);

/* The absolute path of a shipped file: share/pulsar/@name, or data/@name in a build folder. */
char *paths_data(const char *name);

/* $XDG_RUNTIME_DIR, or /run/user/UID where a stripped environment left it out. */
char *paths_user_runtime(void);

/* Pulsar's folder in it, created with mode 0700. */
char *paths_runtime(GError **error);

/* $XDG_STATE_HOME/pulsar/@name and $XDG_CONFIG_HOME/pulsar/@name. Nothing is created. */
char *paths_state(const char *name);
char *paths_config(const char *name);

/* Whether @path is @folder or lies beneath it. Both are canonical, and either absolute or relative
 * to one place, which is then "". */
bool path_is_within(const char *path, const char *folder);
