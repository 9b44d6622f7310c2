#include "system/layout.h"

void layout_column(GString *out, int width, const char *label, const char *text)
{
    g_string_append_printf(out, "%-*s ", width - 1, label);
    for (const char *newline; (newline = strchr(text, '\n')); text = newline + 1) {
        g_string_append_len(out, text, newline - text);
        g_string_append_printf(out, "\n%*s", width, "");
    }
    g_string_append_printf(out, "%s\n", text);
}

void layout_row(GString *out, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    layout_column(out, LAYOUT_LABEL_WIDTH, label, text);
}

void layout_add(GString *line, const char *separator, const char *text)
{
    if (!text || !*text)
        return;
    if (line->len)
        g_string_append(line, separator);
    size_t start = line->len;
    g_string_append(line, text);
    g_strdelimit(line->str + start, "\n", ' ');
}

void layout_notes(GString *out, const json_t *section)
{
    json_each (note, json_object_get(section, "notes"))
        layout_row(out, "Note", "%s", json_string_value(note));
}

const char *layout_text(const json_t *object, const char *key)
{
    const char *text = json_get_text(object, key);
    return text ? text : "";
}

void notes_add(json_t *section, const char *note)
{
    json_array_append_new(json_object_get(section, "notes"), json_text(note));
}
