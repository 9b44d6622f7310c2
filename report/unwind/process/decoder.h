#pragma once

/* A zstd, lz4 or xz file as a stream of plain bytes. */

#include <glib.h>
#include <stdint.h>

typedef struct Decoder Decoder;

/* Starts at the beginning of @fd, which it borrows. NULL if the file is not compressed. */
Decoder *decoder_new(int fd);
void decoder_free(Decoder *decoder);

/* Fills @buffer, and returns less than @size only where the file ends or is damaged. */
size_t decoder_read(Decoder *decoder, uint8_t *buffer, size_t size);
