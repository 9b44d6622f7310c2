#pragma once

/* kernel.core_pattern: where the kernel sends the core of a crash. */

#include "base/check.h"

/* Whether crashes reach systemd-coredump. If not, @error says why and how to get it. */
bool core_pattern_reaches_systemd(GError **error);

/* The size at which a core would be cut under this RLIMIT_CORE: UINT64_MAX where there is no limit
 * or the handler is told to disregard it. */
uint64_t core_pattern_size_limit(uint64_t rlimit);

json_t *core_pattern_check(const Settings *settings);
