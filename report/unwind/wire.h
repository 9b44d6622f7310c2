#pragma once

/* How pulsar-unwind and its client talk: a request on standard input, an answer on standard
 * output, and the core or the process's memory on one more descriptor. */

#include "base/json.h"

#define WIRE_MEMORY_FD 3

/* JSON cannot hold a path that is not UTF-8, so every byte travels as the character of that
 * number. */
bool wire_write(int fd, const json_t *tree);

/* What wire_write() wrote, or NULL. */
json_t *wire_read(int fd);
