#pragma once

/* The settings: $XDG_CONFIG_HOME/pulsar/config over /etc/pulsar/config.
 *
 * Names of sections and keys are lower case here, however they were typed. Quotes round a value
 * are dropped; a backslash is a backslash. An unknown name is an error, because a mistyped [redact]
 * line that was passed over would be a leak. */

#include <glib.h>
#include <stdbool.h>

#define SETTINGS_SYSTEM_FILE "/etc/pulsar/config"

typedef struct {
    char *section; /* "report", or with a name: "agent goose" */
    char *key;
    char *value;
    char *file;
    unsigned line;
} Setting;

typedef struct Settings Settings;

/* Missing files are empty. An error names the file and line, and never quotes a value. */
Settings *settings_load(GError **error);

/* The same with another XDG_CONFIG_HOME. */
Settings *settings_load_under(const char *config_home, GError **error);

/* The same for one file. */
Settings *settings_load_file(const char *file, GError **error);

/* No settings at all, so that every lookup gives the default. */
Settings *settings_new(void);

/* Adds the lines of @text, which override earlier ones. @file is for messages. */
bool settings_parse(Settings *settings, const char *file, const char *text, GError **error);

void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

/* The last value given; NULL if there is none or it is empty. */
const char *settings_get(const Settings *settings, const char *section, const char *key);

/* A yes-or-no setting; all default to no. */
bool settings_enabled(const Settings *settings, const char *section, const char *key);
bool settings_is_yes(const char *value);

/* A command setting, split as a shell would but never run by one; NULL if there is none. */
char **settings_get_argv(const Settings *settings, const char *section, const char *key);

/* Every line in order, then NULL: for keys that repeat and sections that have names. */
const Setting *settings_nth(const Settings *settings, size_t index);

/* Sets one value in the user's file and leaves every other line as it was typed. */
bool settings_store(const char *section, const char *key, const char *value, GError **error);
bool settings_store_in(const char *file, const char *section, const char *key, const char *value,
                       GError **error);

/* The same for a key that repeats: adds the line with @value, or takes it out. */
bool settings_list_in(const char *file, const char *section, const char *key, const char *value,
                      bool listed, GError **error);
