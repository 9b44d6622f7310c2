#pragma once

#include "base/json.h"

/* Asks the debuginfod servers for each "KIND/BUILD-ID" among the keys of @wanted. Returns
 * {"downloads": {KEY: its path in the cache, or false}, "gaps": []}.
 *
 * This needs the network, so it runs in a process of its own that opens no core and no ELF file. */
json_t *download_all(json_t *wanted);
