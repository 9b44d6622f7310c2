#pragma once

/* What a program or its runtime said as it died. */

#include "base/json.h"
#include "report/crash.h"

/* Raw text of one line or several, or NULL. It comes from @evidence (abort messages), from @lines
 * of output or from the JVM's error file. Lines that it takes are removed from @lines, which may
 * be NULL. */
char *last_words_take(const Crash *crash, const json_t *evidence, json_t *lines);

/* How many lines of output to look for them in, beyond those that are to be shown. */
size_t last_words_reach(const json_t *evidence);
