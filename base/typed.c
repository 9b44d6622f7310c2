#include "base/typed.h"

#include "base/error.h"
#include "base/file.h"

char *typed_read(const char *path, GError **error)
{
    g_autoptr(GError) read_error = NULL;
    size_t size = 0;
    g_autofree char *text = file_read(path, TYPED_LIMIT, &size, &read_error);
    if (g_error_matches(read_error, PULSAR_ERROR, PULSAR_ERROR_NOT_FOUND))
        return g_strdup("");
    if (!text) {
        g_propagate_error(error, g_steal_pointer(&read_error));
        return NULL;
    }
    if (strlen(text) != size) {
        fail(error, PULSAR_ERROR_INVALID, "%s has NUL bytes (UTF-16?); save it as UTF-8", path);
        return NULL;
    }
    return g_steal_pointer(&text);
}

static const char *find_flaw(const char *line)
{
    if (!g_utf8_validate(line, -1, NULL))
        return "not UTF-8; save the file as UTF-8";
    const char *carriage_return = strchr(line, '\r');
    if (carriage_return && carriage_return[strspn(carriage_return, "\r \t")])
        return "lines end in CR alone; use LF or CRLF";
    return NULL;
}

char **typed_split(const char *path, const char *text, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (unsigned i = 0; lines[i]; i++) {
        const char *flaw = find_flaw(lines[i]);
        if (flaw) {
            fail(error, PULSAR_ERROR_INVALID, "%s, line %u: %s", path, i + 1, flaw);
            return NULL;
        }
    }
    return g_steal_pointer(&lines);
}

const char *typed_skip_mark(const char *text)
{
    return g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
}
