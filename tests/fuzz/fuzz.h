#pragma once

/* The entry point that each fuzz-*.c defines for libFuzzer. It returns 0. */

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
