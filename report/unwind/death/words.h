#pragma once

/* What a process that aborted left in its memory about the reason. */

#include "report/unwind/elf/module.h"

/* glibc's or GLib's message, or NULL. */
char *words_abort_message(Modules *modules, const json_t *stack);

/* {type, what} of the C++ exception that made @stack terminate, or NULL. */
json_t *words_exception(Modules *modules, const json_t *stack);
