#pragma once

#include "report/unwind/elf/elf-file.h"

/* An image of just the DWARF sections of @file that stacks need, unpacked; NULL if none is
 * compressed. Left to libdw, this is most of a report's time: it unpacks every section, with zlib,
 * and before 0.189 not zstd at all. */
ElfFile *inflate_dwarf(const ElfFile *file, bool with_variables);

/* The symbol table that MiniDebugInfo packs into @file, or NULL. */
ElfFile *inflate_mini_debug(const ElfFile *file);
