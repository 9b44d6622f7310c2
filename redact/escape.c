#include "redact/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ZERO_WIDTH_NON_JOINER 0x200c
#define ZERO_WIDTH_JOINER 0x200d

static bool is_plain(unsigned char byte)
{
    return (byte >= ' ' && byte < 0x7f) || byte == '\n' || byte == '\t';
}

/* Whether eight bytes all lie between a space and a tilde. */
static bool are_printable(const char *raw)
{
    const uint64_t ones = 0x0101010101010101;
    uint64_t bytes = 0;
    memcpy(&bytes, raw, sizeof bytes);
    return !((bytes | (bytes - ' ' * ones) | (bytes + ones)) & 0x80 * ones);
}

/* Format characters include the bidirectional overrides and the tag block, which spells text that
 * a model reads and a person does not see. The joiners are needed by scripts and emoji. */
static bool is_deceptive(gunichar character)
{
    switch (g_unichar_type(character)) {
    case G_UNICODE_CONTROL:
    case G_UNICODE_LINE_SEPARATOR:
    case G_UNICODE_PARAGRAPH_SEPARATOR:
        return true;
    case G_UNICODE_FORMAT:
        return character != ZERO_WIDTH_JOINER && character != ZERO_WIDTH_NON_JOINER;
    default:
        return character >= 0xe0000 && character <= 0xe0fff;
    }
}

/* Returns the number of bytes used. */
static size_t append_unusual(GString *out, const char *raw, size_t size)
{
    static const char digits[] = "0123456789abcdef";
    unsigned char byte = (unsigned char)*raw;
    gunichar character = g_utf8_get_char_validated(raw, (gssize)size);
    if (byte < 0x80 || !g_unichar_validate(character)) {
        const char escaped[] = {'\\', 'x', digits[byte >> 4], digits[byte & 0xf]};
        g_string_append_len(out, escaped, sizeof escaped);
        return 1;
    }
    size_t length = (size_t)g_utf8_skip[byte];
    if (is_deceptive(character))
        g_string_append_printf(out, character > 0xffff ? "\\U%08x" : "\\u%04x", character);
    else
        g_string_append_len(out, raw, (gssize)length);
    return length;
}

void escape_append(GString *out, const char *raw, size_t size)
{
    for (size_t at = 0; at < size;) {
        size_t start = at;
        while (size - at >= sizeof(uint64_t) && are_printable(raw + at))
            at += sizeof(uint64_t);
        while (at < size && is_plain((unsigned char)raw[at]))
            at++;
        g_string_append_len(out, raw + start, (gssize)(at - start));
        if (at < size)
            at += append_unusual(out, raw + at, size - at);
    }
}
