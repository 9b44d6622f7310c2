#pragma once

/* Finding a module's files. A path is only ever a guess: what is found there is used if it can be
 * proved to be the right build. */

#include "report/unwind/elf/module.h"

/* Sets file, build_id, replaced and mistaken. */
void locate_file(Module *module);

/* Sets debug, from the files on this machine. */
void locate_debug_file(Module *module);

/* The file that dwz moved shared entries to, which @referrer calls @name. */
ElfFile *locate_shared_debug_file(Module *module, const ElfFile *referrer, const char *name,
                                  const char *build_id);
