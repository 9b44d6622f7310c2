#pragma once

#include "base/json.h"

/* The tree that client.h describes, for a @request as the client wrote it. @fd is the core or the
 * process's memory, or -1. With debuginfod, "wanted" lists what a download might add. */
json_t *evidence_collect(const json_t *request, int fd, GError **error);
