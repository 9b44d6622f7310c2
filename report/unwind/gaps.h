#pragma once

#include "base/json.h"

/* Adds {what, why, remedy} to the list @gaps and returns it, borrowed. @remedy may be NULL. */
json_t *gaps_add(json_t *gaps, const char *what, const char *remedy, const char *why, ...)
    G_GNUC_PRINTF(4, 5);
