#pragma once

/* A checkpoint's hold on the ostree deployment that it was made in. Checkpoints of one deployment
 * share its pin, and a pin that somebody else set is never theirs to remove. */

#include "base/json.h"

/* What to record: {checksum, os, name, staged, others, holds_pin}. NULL without ostree. */
json_t *hold_describe(void);

bool hold_pin(const json_t *recorded, GError **error);

/* Unpins it if @recorded held the pin and no checkpoint but @id does. */
bool hold_release(const char *id, const json_t *recorded, bool *unpinned, GError **error);

typedef enum {
    SINCE_NOTHING,
    SINCE_STAGED, /* a new deployment waits for the next boot */
    SINCE_QUEUED, /* an older or a pinned one does */
    SINCE_BOOTED, /* another is running */
} Since;

/* What became of the deployments after @recorded, which may be NULL. */
Since hold_since(const json_t *recorded);

/* Discards deployments for as long as the answer above is SINCE_STAGED. */
bool hold_discard_staged(const json_t *recorded, GError **error);
