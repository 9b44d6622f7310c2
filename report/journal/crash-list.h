#pragma once

/* The answer of `pulsar doctor crashes`. */

#include "redact/redactor.h"

typedef struct {
    bool all_boots;
    const char *since;     /* as typed, or NULL */
    const char *directory; /* gathered journals, or NULL */
    bool by_signature;
} CrashListRequest;

/* {"crashes": [{program, count, time, signal, pid, announced, reason, ...}], ...} */
SafeDoc *crash_list_build(const CrashListRequest *request, const Settings *settings,
                          GError **error);

void crash_list_render(GString *out, const json_t *tree);
