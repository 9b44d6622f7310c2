#include "report/unwind/process/reader.h"

#include <unistd.h>

#include "report/unwind/process/decoder.h"

#define PAGE 4096
#define PLAIN_BLOCK ((size_t)16 * 1024)
#define STREAM_BLOCK ((size_t)128 * 1024)

#define KEPT_LIMIT 9216    /* pages: 36 MiB */
#define WANTED_LIMIT 65536 /* most turn out to be zeros, which take no room */
#define UNASKED_LIMIT 512  /* pages kept because they were read once */

typedef struct {
    uint64_t offset;
    size_t size;
    uint8_t *bytes;
} Block;

struct Reader {
    int fd;
    Decoder *decoder; /* NULL for a plain file */
    ReaderLimits limits;
    ReaderState state;
    uint64_t position;
    uint64_t end; /* once it has been met */

    /* The last two, since a stack frame is read from its top down. */
    Block blocks[2];
    size_t block_size;

    GHashTable *pages; /* by number: NULL while wanted, then its bytes */
    size_t kept, unasked;
    ReaderWatch *watch;
    void *watch_data;
};

static const uint8_t zeros[PAGE];

static void page_free(void *page)
{
    if (page != zeros)
        g_free(page);
}

Reader *reader_new(int fd, ReaderLimits limits)
{
    Reader *reader = g_new0(Reader, 1);
    reader->fd = fd;
    reader->decoder = decoder_new(fd);
    reader->limits = limits;
    reader->end = UINT64_MAX;
    reader->block_size = reader->decoder ? STREAM_BLOCK : PLAIN_BLOCK;
    for (size_t i = 0; i < G_N_ELEMENTS(reader->blocks); i++)
        reader->blocks[i].bytes = g_malloc(reader->block_size);
    reader->pages = g_hash_table_new_full(NULL, NULL, NULL, page_free);
    return reader;
}

void reader_free(Reader *reader)
{
    g_clear_pointer(&reader->decoder, decoder_free);
    for (size_t i = 0; i < G_N_ELEMENTS(reader->blocks); i++)
        g_free(reader->blocks[i].bytes);
    g_hash_table_unref(reader->pages);
    g_free(reader);
}

static void *page_key(uint64_t offset)
{
    return GSIZE_TO_POINTER(offset / PAGE); // NOLINT(performance-no-int-to-ptr)
}

static Block *block_for(Reader *reader, uint64_t offset)
{
    return &reader->blocks[offset / reader->block_size % G_N_ELEMENTS(reader->blocks)];
}

static bool block_holds(const Block *block, uint64_t offset)
{
    return offset - block->offset < block->size;
}

/* A last, partial page is not kept: its block is never replaced by a later one. */
static void keep_page(Reader *reader, const Block *block, uint64_t offset)
{
    size_t start = (offset - block->offset) / PAGE * PAGE;
    if (start + PAGE > block->size)
        return;
    if (memcmp(block->bytes + start, zeros, PAGE) == 0) {
        g_hash_table_insert(reader->pages, page_key(offset), (void *)zeros);
    } else if (reader->kept < KEPT_LIMIT) {
        g_hash_table_insert(reader->pages, page_key(offset), g_memdup2(block->bytes + start, PAGE));
        reader->kept++;
    }
}

static void keep_wanted(Reader *reader, const Block *block)
{
    if (reader->watch && block->size > 0)
        reader->watch(reader->watch_data, block->offset, block->bytes, block->size);
    for (uint64_t at = block->offset; block_holds(block, at); at += PAGE) {
        void *page = NULL;
        if (g_hash_table_lookup_extended(reader->pages, page_key(at), NULL, &page) && !page)
            keep_page(reader, block, at);
    }
}

static bool rewind_stream(Reader *reader)
{
    Decoder *fresh = reader->limits.rewinds > 0 ? decoder_new(reader->fd) : NULL;
    if (!fresh)
        return false;
    reader->limits.rewinds--;
    decoder_free(reader->decoder);
    reader->decoder = fresh;
    reader->position = 0;
    return true;
}

static void stream_to(Reader *reader, uint64_t offset)
{
    if (offset >= MIN(reader->end, reader->limits.horizon) ||
        (offset < reader->position && !rewind_stream(reader)))
        return;

    while (reader->position <= offset && reader->position < reader->end) {
        if (g_get_monotonic_time() > reader->limits.deadline) {
            reader->state = READER_LATE;
            return;
        }
        /* Only now is it certain that nobody will ask for more of the block to be replaced. */
        Block *block = block_for(reader, reader->position);
        keep_wanted(reader, block);
        block->offset = reader->position;
        block->size = decoder_read(reader->decoder, block->bytes, STREAM_BLOCK);
        reader->position += block->size;
        if (block->size < STREAM_BLOCK)
            reader->end = reader->position;
    }
}

static void load_plain(Reader *reader, Block *block, uint64_t offset)
{
    block->offset = offset / PLAIN_BLOCK * PLAIN_BLOCK;
    ssize_t count = pread(reader->fd, block->bytes, PLAIN_BLOCK, (off_t)block->offset);
    block->size = MAX(count, 0);
    if (block->size < PLAIN_BLOCK)
        reader->end = MIN(reader->end, block->offset + block->size);
}

/* The bytes at @offset, and in @size how many follow there. What is part of a read of many @wanted
 * bytes is unlikely to be read again. */
static const uint8_t *find_bytes(Reader *reader, uint64_t offset, size_t wanted, size_t *size)
{
    const uint8_t *page = g_hash_table_lookup(reader->pages, page_key(offset));
    if (page) {
        *size = PAGE - offset % PAGE;
        return page + offset % PAGE;
    }

    Block *block = block_for(reader, offset);
    if (!block_holds(block, offset) && reader->decoder)
        stream_to(reader, offset);
    else if (!block_holds(block, offset))
        load_plain(reader, block, offset);
    if (!block_holds(block, offset)) {
        if (offset >= reader->end)
            reader->state = READER_CUT;
        return NULL;
    }
    if (reader->decoder && reader->unasked < UNASKED_LIMIT && wanted <= PAGE) {
        reader->unasked++;
        keep_page(reader, block, offset);
    }
    *size = block->size - (offset - block->offset);
    return block->bytes + (offset - block->offset);
}

bool reader_read(Reader *reader, uint64_t offset, void *buffer, size_t size)
{
    for (size_t done = 0, available = 0; done < size; done += available) {
        const uint8_t *bytes = find_bytes(reader, offset + done, size, &available);
        if (!bytes)
            return false;
        available = MIN(available, size - done);
        memcpy((uint8_t *)buffer + done, bytes, available);
    }
    return true;
}

void reader_want(Reader *reader, uint64_t offset, uint64_t size)
{
    if (!reader->decoder || size == 0 || offset >= reader->limits.horizon)
        return;
    uint64_t count = MIN((offset % PAGE + size - 1) / PAGE + 1, WANTED_LIMIT);
    for (uint64_t i = 0; i < count && g_hash_table_size(reader->pages) < WANTED_LIMIT; i++)
        if (!g_hash_table_contains(reader->pages, page_key(offset + i * PAGE)))
            g_hash_table_insert(reader->pages, page_key(offset + i * PAGE), NULL);
}

void reader_unwant(Reader *reader, uint64_t offset, uint64_t size)
{
    for (uint64_t at = (offset + PAGE - 1) / PAGE * PAGE; at < offset + size; at += PAGE)
        if (!g_hash_table_lookup(reader->pages, page_key(at)))
            g_hash_table_remove(reader->pages, page_key(at));
}

void reader_watch(Reader *reader, ReaderWatch *watch, void *data)
{
    reader->watch = watch;
    reader->watch_data = data;
}

ReaderLimits *reader_limits(Reader *reader)
{
    return &reader->limits;
}

uint64_t reader_distance(const Reader *reader, uint64_t offset)
{
    return reader->decoder && offset > reader->position ? offset - reader->position : 0;
}

ReaderState reader_state(const Reader *reader)
{
    return reader->state;
}
