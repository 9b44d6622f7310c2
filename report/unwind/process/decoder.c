#include "report/unwind/process/decoder.h"

#include <lz4frame.h>
#include <lzma.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter, and the allocator */
#include <zstd.h>

#include "report/unwind/process/bytes.h"

#define LZ4_MAGIC 0x184D2204
#define XZ_MAGIC 0x587A37FD
#define XZ_MEMORY_LIMIT ((uint64_t)128 << 20) /* twice what `xz -9` needs */
#define HUGE_PAGE ((size_t)2 << 20)

struct Decoder {
    int fd;
    off_t offset;
    bool ended;

    /* One of these. Each goes on into a following frame by itself. */
    ZSTD_DCtx *zstd;
    LZ4F_dctx *lz4;
    lzma_stream xz;

    size_t used, filled;
    uint8_t input[128 * 1024];
};

/* zstd's window is a little over 2 MiB. To fault that in page by page takes as long as to unpack a
 * whole stack through it. */
static void *allocate(G_GNUC_UNUSED void *data, size_t size)
{
    void *memory = NULL;
    if (size < HUGE_PAGE || posix_memalign(&memory, HUGE_PAGE, size) != 0)
        return malloc(size);
    (void)madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

static void release(G_GNUC_UNUSED void *data, void *memory)
{
    free(memory);
}

Decoder *decoder_new(int fd)
{
    uint8_t start[4] = {0};
    uint32_t magic = pread(fd, start, sizeof start, 0) > 0 ? load32(start) : 0;
    bool zstd = magic == ZSTD_MAGICNUMBER ||
                (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
    if (!zstd && magic != LZ4_MAGIC && magic != XZ_MAGIC)
        return NULL;

    Decoder *decoder = g_new0(Decoder, 1);
    decoder->fd = fd;
    if (zstd) {
        decoder->zstd = ZSTD_createDCtx_advanced((ZSTD_customMem){allocate, release});
        decoder->ended = !decoder->zstd;
        /* The checksum comes after the last byte we need, and costs a sixth of the time. */
        if (decoder->zstd)
            (void)ZSTD_DCtx_setParameter(decoder->zstd, ZSTD_d_forceIgnoreChecksum, 1);
    } else if (magic == LZ4_MAGIC) {
        decoder->ended = LZ4F_isError(LZ4F_createDecompressionContext(&decoder->lz4, LZ4F_VERSION));
    } else {
        decoder->ended = lzma_stream_decoder(&decoder->xz, XZ_MEMORY_LIMIT,
                                             LZMA_CONCATENATED | LZMA_IGNORE_CHECK) != LZMA_OK;
    }
    return decoder;
}

void decoder_free(Decoder *decoder)
{
    (void)ZSTD_freeDCtx(decoder->zstd);
    (void)LZ4F_freeDecompressionContext(decoder->lz4);
    lzma_end(&decoder->xz);
    g_free(decoder);
}

/* The sizes are what there is room for, and become what was used. */
static bool decode(Decoder *decoder, const uint8_t *in, size_t *in_size, uint8_t *out,
                   size_t *out_size)
{
    if (decoder->zstd) {
        ZSTD_inBuffer input = {in, *in_size, 0};
        ZSTD_outBuffer output = {out, *out_size, 0};
        size_t result = ZSTD_decompressStream(decoder->zstd, &output, &input);
        *in_size = input.pos;
        *out_size = output.pos;
        return !ZSTD_isError(result);
    }
    if (decoder->lz4)
        return !LZ4F_isError(LZ4F_decompress(decoder->lz4, out, out_size, in, in_size, NULL));

    lzma_stream *xz = &decoder->xz;
    xz->next_in = in;
    xz->avail_in = *in_size;
    xz->next_out = out;
    xz->avail_out = *out_size;
    lzma_ret result = lzma_code(xz, LZMA_RUN);
    *in_size -= xz->avail_in;
    *out_size -= xz->avail_out;
    return result == LZMA_OK;
}

size_t decoder_read(Decoder *decoder, uint8_t *buffer, size_t size)
{
    size_t done = 0;
    while (done < size && !decoder->ended) {
        if (decoder->used == decoder->filled) {
            ssize_t count =
                pread(decoder->fd, decoder->input, sizeof decoder->input, decoder->offset);
            decoder->used = 0;
            decoder->filled = MAX(count, 0);
            decoder->offset += (off_t)decoder->filled;
        }
        size_t consumed = decoder->filled - decoder->used;
        size_t produced = size - done;
        bool sound =
            decode(decoder, decoder->input + decoder->used, &consumed, buffer + done, &produced);
        decoder->ended = !sound || consumed + produced == 0;
        decoder->used += consumed;
        done += produced;
    }
    return done;
}
