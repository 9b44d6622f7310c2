#pragma once

/* Remotes' URLs, and the credentials that people write in them. */

#include <glib.h>
#include <stdbool.h>

/* @text without the credentials of any URL in it. */
char *address_strip(const char *text);

/* The @text of a git configuration file without its credentials; NULL if it has none. */
char *address_conceal_config(const char *text);

/* Adds each spelling of the credential in @url, if it has one, to @secrets. */
void address_add_secrets(const char *url, GPtrArray *secrets);

/* The path, if git takes @url for one on this machine; else NULL. */
char *address_local_path(const char *url);

/* Any URL with a host, including git's user@host:path. NULL for others. */
GUri *address_parse(const char *url);
