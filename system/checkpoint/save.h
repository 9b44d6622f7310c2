#pragma once

/* Making a checkpoint. */

#include "system/checkpoint/store.h"

#define SAVE_HOME_MOST_MB 512

typedef struct {
    const char *note;
    const Account *user; /* whose settings to add, or NULL */
    json_t *deployment;  /* as from hold_describe(), or NULL */

    /* For a partial checkpoint: the absolute paths to save. Failing to read one is an error. */
    GHashTable *only;
} SaveRequest;

/* Whether the settings of @user are within the limit. It stops counting there. */
bool save_home_fits(const Account *user);

/* Returns the new ID. A sentence for each file that could not be read goes into @skipped. */
char *save_checkpoint(const SaveRequest *request, GPtrArray *skipped, GError **error);
