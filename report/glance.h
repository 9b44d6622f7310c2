#pragma once

/* A first look at a crash, for a notification. It takes a few milliseconds whatever the size of
 * the core, and may be called from any thread. */

#include "redact/redactor.h"
#include "report/cause/cause.h"

/* {"program": "tilecache", "cause": "write through a null pointer", "signal": "SIGSEGV"}.
 * Fails only where the redaction settings are bad; @intent is set even then. */
SafeDoc *glance_at(const Crash *crash, const Settings *settings, Intent *intent, GError **error);
