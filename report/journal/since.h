#pragma once

/* Times as people type them after --since. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* "2027-01-02", "2027-01-02 09:14[:07]" or "09:14" in local time, the same with "Z", " UTC" or an
 * offset, "today", "yesterday", "@SECONDS", "2h", "-2h" or "3 days ago". Both times are in
 * microseconds since the epoch. Anything else is PULSAR_ERROR_USAGE. */
bool since_parse(const char *typed, int64_t now, int64_t *since, GError **error);
