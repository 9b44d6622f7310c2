#pragma once

/* Names of models on Hugging Face, and the files that they stand for. $HF_ENDPOINT names a mirror,
 * and $HF_TOKEN opens gated repositories. */

#include "base/json.h"

typedef struct {
    char *repository; /* "owner/name" */
    char *variant;    /* a quantisation such as "Q4_K_M", or a file's stem; NULL for the usual */
} HubName;

void hub_name_clear(HubName *name);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(HubName, hub_name_clear)

/* Takes OWNER/NAME[:VARIANT], or the address of a repository or of a file in one. */
bool hub_name_parse(const char *text, HubName *name);

/* The files in @listing, the API's answer on the repository, that make up the model:
 * [{path, size, sha256}]. */
json_t *hub_choose(const HubName *name, const json_t *listing, GError **error);

/* Asks the API. Each of the files also has its "url". */
json_t *hub_resolve(const HubName *name, GError **error);

/* Gives what @url holds after its first @offset bytes to @take, which may fail. A server that
 * cannot start there is PULSAR_ERROR_INVALID. */
typedef bool (*HubSink)(const char *bytes, size_t size, void *data, GError **error);
bool hub_get(const char *url, int64_t offset, HubSink take, void *data, GError **error);
