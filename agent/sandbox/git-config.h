#pragma once

/* Git's configuration, as git itself reads it. Listing it runs nothing that it names. */

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *file; /* NULL if it came from the environment */
    const char *key;  /* its first and last parts are lower case */
    const char *value;
} GitSetting;

typedef struct {
    GArray *settings; /* GitSetting, in order */
    char *text;
} GitConfig;

/* All that applies in @folder, includes followed. @git is the program; if NULL, nothing does. */
GitConfig *git_config_in_effect(const char *git, const char *folder, GError **error);

/* The lines of one file. */
GitConfig *git_config_of_file(const char *git, const char *file, GError **error);

void git_config_free(GitConfig *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GitConfig, git_config_free)

/* The last value of @key, or NULL. */
const char *git_config_get(const GitConfig *config, const char *key);

/* A value that is a path, made absolute; a relative one starts in @folder. */
char *git_config_path(const char *value, const char *folder);

/* Appends, as the text of a file, who the user is and how their commits are made. */
void git_config_append_identity(const GitConfig *config, GString *out);

/* The keys in which @after differs from @before, but for everyday changes that make git run
 * nothing and send nothing elsewhere. They are joined by commas; NULL if there are none. */
char *git_config_risky_changes(const GitConfig *before, const GitConfig *after);

/* Appends, as the text of a file, the everyday settings that @after adds to @before. */
void git_config_append_additions(const GitConfig *before, const GitConfig *after, GString *out);
