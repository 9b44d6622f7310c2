#include "agent/add/toml.h"

#include "base/typed.h"

typedef struct {
    char *text;
    char *path; /* of the table it opens or the key it is part of; NULL if blank or a comment */
    bool is_header;
    bool is_continued;
} Line;

static void line_clear(void *data)
{
    Line *line = data;
    g_free(line->text);
    g_free(line->path);
}

/* What a value leaves open at the end of a line. */
typedef struct {
    const char *quote;
    int brackets;
} Open;

static bool is_open(const Open *open)
{
    return open->quote || open->brackets > 0;
}

static const char *quote_at(const char *at)
{
    static const char *const quotes[] = {"\"\"\"", "'''", "\"", "'"};
    for (size_t i = 0; i < G_N_ELEMENTS(quotes); i++)
        if (strncmp(at, quotes[i], strlen(quotes[i])) == 0)
            return quotes[i];
    return NULL;
}

static void scan_line(const char *at, Open *open)
{
    while (*at && (open->quote || *at != '#')) {
        size_t step = 1;
        if (!open->quote) {
            open->brackets += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
            open->quote = quote_at(at);
            step = open->quote ? strlen(open->quote) : 1;
        } else if (strncmp(at, open->quote, strlen(open->quote)) == 0) {
            /* A long string may end in quotes of its own. */
            step = open->quote[1] ? strspn(at, open->quote) : 1;
            open->quote = NULL;
        } else if (*at == '\\' && at[1] && *open->quote == '"') {
            step = 2;
        }
        at += step;
    }
    if (open->quote && !open->quote[1])
        open->quote = NULL;
}

/* The key that @line begins with, after @table, less its quotes and spaces. */
static char *key_path(const char *table, const char *line)
{
    GString *path = g_string_new(table);
    if (table)
        g_string_append_c(path, '.');
    for (const char *at = line; *at && *at != '=' && *at != ']'; at++)
        if (!strchr("[\"' \t", *at))
            g_string_append_c(path, *at);
    return g_string_free(path, false);
}

static GArray *split_lines(const char *text)
{
    GArray *lines = g_array_new(false, false, sizeof(Line));
    g_array_set_clear_func(lines, line_clear);
    g_auto(GStrv) texts = g_strsplit(text, "\n", -1);
    const char *table = NULL;
    const char *key = NULL;
    Open open = {0};
    for (char **each = texts; *each; each++) {
        const char *start = typed_skip_mark(*each);
        start += strspn(start, " \t\r");
        Line line = {.text = g_strdup(*each)};
        if (is_open(&open)) {
            line.path = g_strdup(key);
        } else if (*start && *start != '#') {
            line.is_header = *start == '[';
            key = line.path = key_path(line.is_header ? NULL : table, start);
            table = line.is_header ? line.path : table;
        }
        scan_line(start, &open);
        line.is_continued = is_open(&open);
        g_array_append_val(lines, line);
    }
    return lines;
}

static bool is_within(const Line *line, const char *table)
{
    size_t length = strlen(table);
    return line->path && strncmp(line->path, table, length) == 0 &&
           (line->path[length] == '\0' || line->path[length] == '.');
}

char *toml_table_lines(const char *text, const char *table)
{
    g_autoptr(GArray) lines = split_lines(text);
    GString *found = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        Line *line = &g_array_index(lines, Line, i);
        if (is_within(line, table))
            g_string_append_printf(found, "%s%s", found->len ? "\n" : "", g_strstrip(line->text));
    }
    return g_string_free(found, false);
}

bool toml_is_complete(const char *text)
{
    g_autoptr(GArray) lines = split_lines(text);
    return !lines->len || !g_array_index(lines, Line, lines->len - 1).is_continued;
}

bool toml_assigns(const char *text, const char *key)
{
    g_autoptr(GArray) lines = split_lines(text);
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        if (!line->is_header && g_strcmp0(line->path, key) == 0)
            return true;
    }
    return false;
}

char *toml_append(const char *text, const char *lines)
{
    /* A file whose last line has no end is left so, for toml_remove() to restore. */
    bool is_ended = !*text || g_str_has_suffix(text, "\n");
    g_autoptr(GString) added = g_string_new(NULL);
    g_string_printf(added, "%s%s%s%s", is_ended ? "" : "\n", *text ? "\n" : "", lines,
                    is_ended ? "\n" : "");
    if (is_ended && strstr(text, "\r\n"))
        g_string_replace(added, "\n", "\r\n", 0);
    return g_strconcat(text, added->str, NULL);
}

char *toml_remove(const char *text, const char *table)
{
    g_autoptr(GArray) lines = split_lines(text);
    GString *kept = g_string_new(NULL);
    const char *separator = "";
    for (guint i = 0; i < lines->len; i++) {
        const Line *line = &g_array_index(lines, Line, i);
        bool is_gap_before = !line->text[strspn(line->text, "\r")] && i + 1 < lines->len &&
                             is_within(line + 1, table);
        if (is_gap_before || is_within(line, table))
            continue;
        g_string_append_printf(kept, "%s%s", separator, line->text);
        separator = "\n";
    }
    return g_string_free(kept, false);
}
