#pragma once

/* What packages.c asks of each package manager, and what they share. */

#include "base/json.h"

typedef struct {
    const char *name;
    bool (*keeps_system)(void); /* and is not just installed to build packages */
    json_t *(*owning)(const char *path);
    json_t *(*named)(const char *const *names);
    json_t *(*change)(const char *name, int64_t from, int64_t until);
} PackageManager;

extern const PackageManager dpkg_manager;
extern const PackageManager pacman_manager;
extern const PackageManager rpm_manager;

json_t *package_new(const char *name, const char *version, const char *source);
json_t *package_change_new(const char *name, const char *action, const char *version,
                           const char *previous, int64_t time);

/* Cuts NAME-VERSION-RELEASE down to NAME; false if it has another form. */
bool package_cut_version(char *label);

/* The entry of @folder whose file list has one of @lines, each with both its newlines. An entry's
 * list is its own path, which must end in @suffix, followed by @inner. Entries named like @path are
 * read first. */
char *package_search_lists(const char *folder, const char *suffix, const char *inner,
                           const char *path, const char *const *lines);

/* Adds the lines of the log @path that hold @needle to @lines. */
void package_search_log(GPtrArray *lines, const char *path, const char *needle);
