#include "report/announce/ignore.h"

#include <fnmatch.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/file.h"
#include "base/typed.h"

/* What a line says, less its comment and outer spaces. It may be empty. */
static char *pattern_in(const char *line)
{
    line = typed_skip_mark(line);
    size_t end = 0;
    while (line[end] && !(line[end] == '#' && (end == 0 || g_ascii_isspace(line[end - 1]))))
        end++;
    return g_strstrip(g_strndup(line, end));
}

static char **read_lines(const char *path, GError **error)
{
    g_autofree char *text = typed_read(path, error);
    return text ? typed_split(path, text, error) : NULL;
}

static char *list_under(const char *config_home)
{
    return g_build_filename(config_home, "pulsar", "ignore", NULL);
}

char **ignore_load(const char *config_home, GError **error)
{
    g_autofree char *path = list_under(config_home);
    g_auto(GStrv) lines = read_lines(path, error);
    if (!lines)
        return NULL;

    g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();
    for (char **line = lines; *line; line++) {
        g_autofree char *pattern = pattern_in(*line);
        if (*pattern)
            g_strv_builder_add(patterns, pattern);
    }
    return g_strv_builder_end(patterns);
}

static bool fits(const char *pattern, const char *text)
{
    /* A name like "a[1]" is meant as typed more often than as a pattern. */
    return text &&
           (fnmatch(pattern, text, FNM_CASEFOLD) == 0 || g_ascii_strcasecmp(pattern, text) == 0);
}

/* The kernel names a program by its real path, which people seldom know. */
static bool leads_to(const char *typed, const char *path)
{
    g_autofree char *real = path && g_path_is_absolute(typed) ? realpath(typed, NULL) : NULL;
    const char *rest = real && g_str_has_prefix(path, real) ? path + strlen(real) : NULL;
    return rest && (!*rest || *rest == '/');
}

static bool fits_path(const char *pattern, const char *path)
{
    if (!g_str_has_prefix(pattern, "~/"))
        return strchr(pattern, '/') && (fits(pattern, path) || leads_to(pattern, path));
    g_autofree char *home = ignore_pattern_for(g_get_home_dir());
    g_autofree char *expanded = g_build_filename(home, pattern + 1, NULL);
    g_autofree char *literal = g_build_filename(g_get_home_dir(), pattern + 1, NULL);
    return fits(expanded, path) || leads_to(literal, path);
}

bool ignore_matches(char *const *patterns, const Identity *identity, const char *executable)
{
    for (char *const *pattern = patterns; pattern && *pattern; pattern++)
        if (fits(*pattern, identity->name) || fits(*pattern, identity->label) ||
            fits_path(*pattern, executable) || fits_path(*pattern, identity->path))
            return true;
    return false;
}

char *ignore_pattern_for(const char *name)
{
    bool is_text = g_utf8_validate(name, -1, NULL) && !g_str_has_prefix(name, BYTE_ORDER_MARK);
    GString *pattern = g_string_new(NULL);
    for (const char *c = name; *c; c++) {
        if (g_ascii_iscntrl(*c) || (!is_text && (unsigned char)*c >= 0x80))
            g_string_append_c(pattern, '?');
        else if (*c == ' ' && (c == name || !c[1]))
            g_string_append(pattern, "[ ]");
        else if (strchr("*?[\\#~", *c))
            g_string_append_printf(pattern, "\\%c", *c);
        else
            g_string_append_c(pattern, *c);
    }
    return g_string_free(pattern, false);
}

static bool line_says(const char *line, const char *pattern)
{
    g_autofree char *said = pattern_in(line);
    return g_ascii_strcasecmp(said, pattern) == 0;
}

/* @typed as it would be read back from the file. */
static char *accept_pattern(const char *typed, GError **error)
{
    g_autofree char *pattern = g_strstrip(g_strdup(typed));
    if (!*pattern)
        fail(error, PULSAR_ERROR_USAGE, "the pattern is empty");
    else if (strpbrk(pattern, "\r\n") || !g_utf8_validate(pattern, -1, NULL))
        fail(error, PULSAR_ERROR_USAGE, "a pattern is one line of UTF-8; write ? for other bytes");
    else if (!line_says(pattern, pattern))
        fail(error, PULSAR_ERROR_USAGE, "# would start a comment there; write \\#");
    else
        return g_steal_pointer(&pattern);
    return NULL;
}

static bool change(const char *config_home, const char *typed, bool add, GError **error)
{
    g_autofree char *pattern = accept_pattern(typed, error);
    g_autofree char *path = list_under(config_home);
    g_auto(Fd) lock = pattern ? file_lock(path, error) : -1;
    g_auto(GStrv) lines = lock >= 0 ? read_lines(path, error) : NULL;
    if (!lines)
        return false;

    g_autoptr(GString) text = g_string_new(NULL);
    bool found = false;
    for (char **line = lines; *line; line++) {
        if (line_says(*line, pattern))
            found = true;
        else if (**line || line[1])
            g_string_append_printf(text, "%s\n", *line);
    }
    if (add && found)
        return true;
    if (!add && !found)
        return fail(error, PULSAR_ERROR_NOT_FOUND,
                    "'%s' is not on the ignore list; see 'pulsar crashes ignore list'", pattern);

    if (add)
        g_string_append_printf(text, "%s%s", pattern, strchr(text->str, '\r') ? "\r\n" : "\n");
    if (text->len > TYPED_LIMIT)
        return fail(error, PULSAR_ERROR_INVALID, "%s would pass the limit of %zu KiB", path,
                    TYPED_LIMIT / 1024);
    return file_write(path, text->str, 0600, error);
}

bool ignore_add(const char *config_home, const char *pattern, GError **error)
{
    return change(config_home, pattern, true, error);
}

bool ignore_remove(const char *config_home, const char *pattern, GError **error)
{
    return change(config_home, pattern, false, error);
}
