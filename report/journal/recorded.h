#pragma once

/* The stacks and build IDs that systemd-coredump wrote into the entry's message. */

#include "base/json.h"
#include "report/crash.h"

/* Raw, with the crashing thread first; both lists may be empty:
 *   {"threads": [{tid, "frames": [{pc, function, module, offset}]}],
 *    "modules": [{module, build_id, package, version}]}
 * pc, offset and tid are integers; what systemd did not know is null. */
json_t *recorded_parse(const Crash *crash);

/* Only the crashing thread's frames, which is far less work where there are many threads. */
json_t *recorded_crashing_frames(const Crash *crash);
