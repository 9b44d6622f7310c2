#pragma once

/* A project's remotes and its settings for reaching them, as they were before any sandbox could
 * write. In host->pins:
 *
 *   remotes        [{name, url, location, push}]; location is the URL that git goes to
 *   config         [{key, value}]
 *   object_format  "sha1" or "sha256"
 *   seen           {checksum, urls, changed}: the configuration at the latest start */

#include "agent/gate/host.h"

#define GIT_CONFIG_LIMIT ((size_t)16 * 1024 * 1024)

/* Reads the pins, or makes them if there are none. Hold the store's lock. */
bool pins_load(GateHost *host, GError **error);

/* Pins what the project has now. Hold the store's lock. */
bool pins_renew(GateHost *host, GError **error);

/* The remote that is @url without its credentials, by @name if several are. */
const json_t *pins_find(const GateHost *host, const char *name, const char *url, bool push,
                        GError **error);

/* Whether the project's remotes are no longer the pinned ones. */
bool pins_outdated(const GateHost *host);

/* The URLs that the project has now, pinned or not, without credentials. */
const json_t *pins_current_urls(const GateHost *host);

/* @text as valid UTF-8, without the pinned credentials or those of any URL. */
char *pins_scrub(const GateHost *host, const char *text);
