#pragma once

/* kernel.core_pattern: where the kernel sends the core of a crash. */

#include "base/check.h"

/* Whether crashes reach systemd-coredump. If not, @error says why and how to get it. */
bool core_pattern_reaches_systemd(GError **error);

/* The size at which this process's core would be cut because of RLIMIT_CORE: UINT64_MAX where
 * there is no limit or the handler is told to disregard it. */
uint64_t core_pattern_size_limit(void);

json_t *core_pattern_check(const Settings *settings);
