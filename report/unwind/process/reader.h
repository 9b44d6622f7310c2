#pragma once

/* Reads at any offset of a core file, plain or compressed, in bounded memory.
 *
 * A compressed file only goes forward. A read ahead of the stream advances it, and on the way the
 * reader keeps the pages it was told to want. A read of a page that went by unkept costs a new
 * pass, of which there are few. Nothing is mapped: a vacuum may truncate the file at any time. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Reader Reader;

/* Sees each block of a compressed file go by, in time to call reader_want() on it. */
typedef void ReaderWatch(void *data, uint64_t offset, const uint8_t *block, size_t size);

typedef struct {
    uint64_t horizon; /* a compressed file is not unpacked past this offset */
    int64_t deadline; /* nor after this monotonic time */
    unsigned rewinds; /* further passes allowed */
} ReaderLimits;

typedef enum {
    READER_SOUND,
    READER_CUT, /* a read went past the end, or into damage */
    READER_LATE,
} ReaderState;

Reader *reader_new(int fd, ReaderLimits limits);
void reader_free(Reader *reader);

bool reader_read(Reader *reader, uint64_t offset, void *buffer, size_t size);

void reader_want(Reader *reader, uint64_t offset, uint64_t size);

/* Takes that back, for the pages that begin in the range and are not kept yet. */
void reader_unwant(Reader *reader, uint64_t offset, uint64_t size);
void reader_watch(Reader *reader, ReaderWatch *watch, void *data);
ReaderLimits *reader_limits(Reader *reader);

/* How many bytes must still be unpacked to reach @offset. */
uint64_t reader_distance(const Reader *reader, uint64_t offset);
ReaderState reader_state(const Reader *reader);
