#pragma once

/* The folders on which the watcher and the user's shell must agree. The watcher and a click have
 * the user manager's variables, and XDG_CONFIG_HOME is as often set in a shell's own files. */

#include <glib.h>
#include <stdbool.h>

/* ~/.local/state/pulsar/@name, whatever XDG_STATE_HOME says. */
char *folders_usual_state(const char *name);

/* The XDG_CONFIG_HOME that these variables give. */
char *folders_config_of(char **environment);

/* Notes this process's, for the watcher to look in. For ~/.config that cannot fail. */
bool folders_record_config(GError **error);
bool folders_config_is_recorded(void);

/* Looks for the user's settings, or else an ignore list, under the XDG_CONFIG_HOME of @shell, the
 * recorded one, that of @manager, and ~/.config. @found gets that folder, or NULL if none has any.
 * Settings in two of them are an error, since either may name what must be redacted. */
bool folders_find_config(char **shell, char **manager, char **found, GError **error);
