#pragma once

/* What a process that aborted left in its memory about the reason. */

#include "report/unwind/elf/module.h"

/* glibc's or GLib's message, or NULL. */
char *words_abort_message(Modules *modules, const json_t *stack);

/* The C++ exception that made @stack terminate, in the words that libstdc++ prints; or NULL. */
char *words_exception(Modules *modules, const json_t *stack);

/* What g_error() logged, unless that would take a pass over a large core. */
char *words_fatal_log(Modules *modules, const json_t *stack);
