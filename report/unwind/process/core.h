#pragma once

/* An ELF core, as the kernel, gcore or qemu writes it. */

#include "report/unwind/process/process.h"
#include "report/unwind/process/reader.h"

/* In every exception of libstdc++: "GNUCC++", as a little-endian number. */
#define EXCEPTION_MARK "++CCUNG"

typedef struct {
    uint64_t address, size;
    uint64_t offset, stored; /* in the file; code is usually not stored */
    uint32_t flags;          /* PF_ */
} Segment;

struct Core {
    Reader *reader;
    GArray *segments; /* by address */
    bool cut;         /* a plain file that is shorter than its headers say */

    struct {
        uint64_t address, size;
        uint8_t bytes[1024];
    } window;

    /* How many more places that look like an abort message may be kept. */
    unsigned glibc_candidates, glib_candidates, exception_candidates;
};

/* Reads the headers and notes into @process; with @one_thread, only the crashing thread's. An
 * error's message reads on from the file's name. */
Core *core_open(int fd, ReaderLimits limits, bool one_thread, Process *process, GError **error);
void core_free(Core *core);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Core, core_free)

bool core_read(Core *core, uint64_t address, void *buffer, size_t size);

/* Says that this memory need not be kept as it goes by. */
void core_done_with(Core *core, uint64_t address, uint64_t size);

/* The index of the first segment that ends after @address; the length if there is none. */
size_t core_search(const Core *core, uint64_t address);

/* How many bytes must still be unpacked to read @address. */
uint64_t core_distance(const Core *core, uint64_t address);
