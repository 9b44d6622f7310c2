#pragma once

/* git-remote-pulsar: what git runs inside the sandbox for a pulsar:: URL. See gitremote-helpers(7).
 */

#include <glib.h>
#include <stdbool.h>

/* Talks to git on standard input and output until it is done. */
bool remote_helper_run(const char *remote, const char *url, GError **error);
