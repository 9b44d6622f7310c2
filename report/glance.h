#pragma once

/* A first look at a crash, for a notification. It takes a few milliseconds whatever the size of
 * the core, and may be called from any thread. */

#include "redact/redactor.h"
#include "report/crash.h"

typedef enum {
    INTENT_NONE,  /* a fault, an abort, a watchdog; also when it cannot be told */
    INTENT_SELF,  /* it signalled itself, outside abort() and outside a fault handler */
    INTENT_OTHER, /* another process sent the signal, and not a service manager */
} Intent;

/* {"program": "tilecache", "cause": "write through a null pointer", "signal": "SIGSEGV"}.
 * Fails only where the redaction settings are bad; @intent is set even then. */
SafeDoc *glance_at(const Crash *crash, const Settings *settings, Intent *intent, GError **error);
