#pragma once

/* Making a checkpoint. */

#include "system/checkpoint/store.h"

typedef struct {
    const char *note;
    const Account *user; /* whose settings to add, or NULL */
    char **linked;       /* with a user, as from home_survey() */
    json_t *deployment;  /* as from hold_describe(), or NULL */

    /* For a partial checkpoint: the absolute paths to save. Failing to read one is an error. */
    GHashTable *only;
} SaveRequest;

/* Returns the new ID. A sentence for each file that could not be read goes into @skipped. */
char *save_checkpoint(const SaveRequest *request, GPtrArray *skipped, GError **error);
