#pragma once

/* Unaligned little-endian loads. The caller has checked the bounds. */

#include <stdint.h>
#include <string.h>

static inline uint32_t load32(const void *at)
{
    uint32_t value = 0;
    memcpy(&value, at, sizeof value);
    return value;
}

static inline uint64_t load64(const void *at)
{
    uint64_t value = 0;
    memcpy(&value, at, sizeof value);
    return value;
}
