#pragma once

/* A doctor check. Each folder exports its own list, ended by an entry with no id. */

#include "base/json.h"
#include "base/settings.h"

typedef enum {
    CHECK_OK,
    CHECK_SKIP, /* does not apply to this machine */
    CHECK_WARN, /* Pulsar works, with less */
    CHECK_FAIL, /* a link of the chain is broken */
} CheckStatus;

typedef struct {
    const char *id; /* lower case with hyphens, as typed after `pulsar doctor` */
    json_t *(*run)(const Settings *settings);
    bool quick; /* reads only a few local files, so every crash report can afford it */
} Check;

/* The raw {status, summary, detail}. @detail is the fix, or NULL where none is needed. */
json_t *check_result(CheckStatus status, const char *detail, const char *summary_format, ...)
    G_GNUC_PRINTF(3, 4);
