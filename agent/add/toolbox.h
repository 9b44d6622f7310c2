#pragma once

/* The toolbox that agents are installed into. It shares the home and runtime folders with the
 * host, and has a /usr of its own. */

#include <glib.h>
#include <stdbool.h>

#define TOOLBOX_NAME "agents"
#define TOOLBOX_PREFIXES "/opt/pulsar/agents"

/* The words that run a command in it. */
#define TOOLBOX_RUN "toolbox", "run", "--container", TOOLBOX_NAME

/* Whether this machine has the toolbox program, and whether this toolbox has been created. */
bool toolbox_is_available(void);
bool toolbox_exists(void);

bool toolbox_make_folder(const char *path, GError **error);
bool toolbox_has_folder(const char *path);
bool toolbox_remove_folder(const char *path, GError **error);

/* Where a file of the host's is seen from inside. */
char *toolbox_view_of(const char *path);

/* A script for the host that runs @program inside, with the caller's arguments and variables. */
char *toolbox_shim(const char *program);
