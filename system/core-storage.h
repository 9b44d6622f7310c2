#pragma once

/* Whether systemd-coredump keeps cores, and whole: coredump.conf, RLIMIT_CORE and the disk. */

#include "base/check.h"

/* Whether a crash leaves a file in the coredump folder, which is all that a path unit can see. */
bool core_storage_keeps_files(void);

json_t *core_storage_check(const Settings *settings);
json_t *core_storage_check_limit(const Settings *settings);
json_t *core_storage_check_space(const Settings *settings);
