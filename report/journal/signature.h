#pragma once

/* Which crashes are the same bug. */

#include "base/json.h"
#include "report/crash.h"

/* Eight hex digits, stable across runs and ASLR, and the same that `doctor crashes` shows.
 * @stack is the unwinder's, for crashes with no journal entry; it may be NULL. */
char *signature_of(const Crash *crash, const json_t *stack);

/* The first recorded frame that counts towards the signature: a function, or a module and
 * offset. Raw; NULL if there is none. */
char *signature_place(const Crash *crash);
