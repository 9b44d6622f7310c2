#pragma once

/* How the machine differs from a checkpoint. */

#include "system/checkpoint/store.h"

typedef enum {
    CHANGE_CHANGED,
    CHANGE_VANISHED,
    CHANGE_APPEARED,
} ChangeKind;

typedef struct {
    ChangeKind kind;
    Area area;
    char *path;        /* absolute */
    const Node *saved; /* NULL for what appeared, or cannot be looked at */
    bool is_folder;    /* now; or then, for what vanished */
    bool unreadable;   /* now, so that it could not be saved before being overwritten */
    bool hides; /* a changed folder, whose contents cannot be compared until it is restored */
    Differences differences;

    /* Set while restoring. */
    const Node *spare; /* the copy that was saved first, or NULL */
    bool restored;
    Differences lacking; /* the owner or attributes, where the user could not give them back */
} Change;

/* Of Change, with each folder before what is in it. Contents are compared byte for byte. */
GPtrArray *diff_checkpoint(const Checkpoint *checkpoint, GError **error);

/* Raw {changed: [{path, what: ["content", ...]}], vanished: [{path}], appeared: [{path}]}. A
 * folder's path ends in a slash. */
json_t *diff_describe(const GPtrArray *changes);

/* One line for each of the list @name of such a description, after @verb. */
void diff_render_list(GString *out, const json_t *diff, const char *name, const char *verb);
