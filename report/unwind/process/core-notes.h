#pragma once

#include "report/unwind/process/process.h"
#include "report/unwind/process/reader.h"

/* Fills in the threads, the signal, the process's name and the paths of its mappings from a
 * core's note segment, as far as that can be read. */
void core_notes_read(Reader *reader, uint64_t offset, uint64_t size, bool one_thread,
                     Process *process);
