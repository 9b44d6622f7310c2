#pragma once

/* The places that a checkpoint covers, and walking them. */

#include "system/account.h"
#include "system/checkpoint/node.h"

/* A file being put back has this name until it is whole. Readers of .d folders skip it. */
#define AREA_TEMPORARY_NAME ".pulsar-restoring~"

typedef enum {
    AREA_ETC,
    AREA_HOME,   /* top-level dotfiles, .config and .ssh */
    AREA_BIN,    /* .local/bin */
    AREA_LINKED, /* what links in those two lead to, elsewhere in the home */
    AREA_COUNT,
} Area;

/* The folder that the area's paths start from. It alone may be reached through links. */
char *area_base(Area area, const Account *user);

/* Whose rights the area is read and written with: NULL for root's. */
const Account *area_account(Area area, const Account *user);

/* Whether, going by its name, the area would save a folder or a file at @path. */
bool area_covers(Area area, const char *path, bool is_folder);

/* Valid only during the visit. */
typedef struct {
    const char *path;   /* from the area's base */
    const char *access; /* opens it */
    const struct stat *status;
} AreaFile;

typedef struct {
    /* False ends the walk. */
    bool (*found)(const AreaFile *file, void *data, GError **error);

    /* What is in or at @path could not be listed, with errno @number. */
    void (*unreadable)(const char *path, int number, void *data);

    void *data;
} AreaVisitor;

/* Visits each folder before what is in it, with the area's rights, and follows no link. It changes
 * the working directory. AREA_LINKED is the paths in @linked, which the other areas ignore. */
bool area_walk(Area area, const Account *user, char **linked, const AreaVisitor *visitor,
               GError **error);
