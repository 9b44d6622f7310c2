#include "redact/redactor.h"

#define POINTER_BYTES 6

static bool is_text(uint8_t byte)
{
    return g_ascii_isprint(byte) || byte == '\n' || byte == '\r' || byte == '\t';
}

static bool spells_utf16(uint64_t number)
{
    for (int shift = 0; shift < 64; shift += 16)
        if ((uint16_t)(number >> shift) > 0x7e || !g_ascii_isgraph(number >> shift))
            return false;
    return true;
}

bool number_spells_text(uint64_t number)
{
    unsigned size = 0;
    unsigned printable = 0;
    unsigned alphanumeric = 0;
    unsigned run = 0;
    unsigned longest_run = 0;
    for (uint64_t rest = number; rest; rest >>= 8, size++) {
        bool is_printable = is_text((uint8_t)rest);
        printable += is_printable;
        alphanumeric += g_ascii_isalnum(rest);
        run = is_printable ? run + 1 : 0;
        longest_run = MAX(longest_run, run);
    }
    if (size > POINTER_BYTES)
        return longest_run >= size - 1 || spells_utf16(number);
    /* One pointer in 150 is printable by chance, and all begin "UU" without ASLR. */
    if (size == POINTER_BYTES && number >> 40 >= 0x55)
        return alphanumeric == size && number >> 32 != 0x5555;
    return size > 4 ? printable == size : size == 4 && alphanumeric == size;
}
