#pragma once

/* Finds programs where the user's own shell would. A user unit's PATH lacks ~/.local/bin and all
 * that the shell's start-up files add. */

#include <glib.h>
#include <stdbool.h>

/* Starts the login shell at most once, and only when it has to. */
typedef struct Login Login;

Login *login_new(void);
void login_free(Login *login);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Login, login_free)

/* Looks on this process's PATH and in ~/.local/bin. A name with a slash is a path, and may begin
 * with "~/". Returns an absolute path, or NULL. */
char *find_program(const char *name);

/* The same, and then on the login shell's PATH. */
char *login_find_program(Login *login, const char *name);

/* The XDG_CONFIG_HOME under which the user keeps Pulsar's settings, for a process that the user
 * manager started. It is an error if that cannot be told. A NULL @login leaves the shell out. */
char *login_config_home(Login *login, GError **error);

/* Gives this process that folder, and the login shell's variables: PATH, API keys, proxies. Call it
 * before any setting is read, since GLib keeps the first XDG folders that it sees. */
bool login_adopt_environment(Login *login, GError **error);

/* Lengthens this process's PATH, if @program or the interpreter it names is not on it. */
void login_extend_path(Login *login, const char *program);
