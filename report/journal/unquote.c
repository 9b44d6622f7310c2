#include "report/journal/unquote.h"

#include <glib.h>
#include <stdbool.h>

static bool is_octal(char c)
{
    return c >= '0' && c <= '7';
}

/* Appends the character or escape at @text and returns what follows it. Not g_strcompress(): that
 * knows neither \a nor \x, and stops at \000. */
static const char *append_one(GString *out, const char *text)
{
    static const char letters[] = "abfnrtv\\'\"$`";
    static const char meanings[] = "\a\b\f\n\r\t\v\\'\"$`";
    int value = 0;
    size_t length = 4;

    if (text[0] == '\\' && text[1]) {
        const char *letter = strchr(letters, text[1]);
        if (letter) {
            value = (unsigned char)meanings[letter - letters];
            length = 2;
        } else if (text[1] == 'x' && g_ascii_isxdigit(text[2]) && g_ascii_isxdigit(text[3])) {
            value = g_ascii_xdigit_value(text[2]) * 16 + g_ascii_xdigit_value(text[3]);
        } else if (is_octal(text[1]) && is_octal(text[2]) && is_octal(text[3])) {
            value = ((text[1] - '0') * 64 + (text[2] - '0') * 8 + (text[3] - '0')) & 0xff;
        }
    }
    g_string_append_c(out, value ? (char)value : text[0]);
    return text + (value ? length : 1);
}

static char *take_escaped(const char **text, char end)
{
    GString *out = g_string_new(NULL);
    while (**text && **text != end)
        *text = append_one(out, *text);
    if (**text)
        (*text)++;
    return g_string_free(out, false);
}

char **unquote_command_line(const char *text)
{
    GPtrArray *words = g_ptr_array_new();
    while (*(text += strspn(text, " "))) {
        if (text[0] == '$' && text[1] == '\'') {
            text += 2;
            g_ptr_array_add(words, take_escaped(&text, '\''));
        } else if (text[0] == '"') {
            text++;
            g_ptr_array_add(words, take_escaped(&text, '"'));
        } else {
            size_t length = strcspn(text, " ");
            g_ptr_array_add(words, g_strndup(text, length));
            text += length;
        }
    }
    g_ptr_array_add(words, NULL);
    return (char **)g_ptr_array_free(words, false);
}

char **unquote_environment(const char *text)
{
    GPtrArray *variables = g_ptr_array_new();
    while (*(text += strspn(text, "\n")))
        g_ptr_array_add(variables, take_escaped(&text, '\n'));
    g_ptr_array_add(variables, NULL);
    return (char **)g_ptr_array_free(variables, false);
}

char *unquote_escapes(const char *text)
{
    return take_escaped(&text, '\0');
}
