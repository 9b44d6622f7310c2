#include "base/text.h"

#include <string.h>

void text_append_inline(GString *out, const char *text, size_t most)
{
    size_t start = out->len;
    for (const char *at = text; at && *at; at = g_utf8_next_char(at)) {
        if (out->len - start >= most) {
            g_string_append(out, "…");
            return;
        }
        if (*at == '\n')
            g_string_append(out, "\\n");
        else if (*at == '\t')
            g_string_append_c(out, ' ');
        else
            g_string_append_len(out, at, g_utf8_next_char(at) - at);
    }
}

size_t text_width(const char *text)
{
    size_t width = 0;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        if (character < 0x80)
            width++;
        else if (!g_unichar_iszerowidth(character))
            width += g_unichar_iswide(character) ? 2 : 1;
    }
    return width;
}

void text_pad(GString *out, size_t column)
{
    const char *newline = memrchr(out->str, '\n', out->len);
    size_t width = text_width(newline ? newline + 1 : out->str);
    do
        g_string_append_c(out, ' ');
    while (++width < column);
}

const char *text_plural(gint64 count)
{
    return count == 1 ? "" : "s";
}
