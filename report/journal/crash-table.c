/* The crash list, laid out for people. */

#include <time.h>

#include "base/text.h"
#include "report/journal/crash-list.h"

#define WIDEST_CELL 48
#define HOSTS_SHOWN 3

typedef struct {
    const char *heading;
    const char *key; /* a column is left out where the rows lack this */
    void (*append)(GString *out, const json_t *row, const char *key);
} Column;

static void append_text(GString *out, const json_t *row, const char *key)
{
    const char *text = json_get_text(row, key);
    text_append_inline(out, text ? text : "-", WIDEST_CELL);
}

static void append_number(GString *out, const json_t *row, const char *key)
{
    g_string_append_printf(out, "%" G_GINT64_FORMAT, json_get_int(row, key));
}

/* In local time, as --since takes it. */
static void append_time(GString *out, const json_t *row, const char *key)
{
    const char *text = json_get_text(row, key);
    struct tm parts = {0};
    char local[sizeof "2027-01-02 09:14:07"];
    if (!text || !strptime(text, "%FT%TZ", &parts))
        return;
    time_t seconds = timegm(&parts);
    if (localtime_r(&seconds, &parts) && strftime(local, sizeof local, "%F %T", &parts))
        g_string_append(out, local);
}

static void append_hosts(GString *out, const json_t *row, const char *key)
{
    const json_t *hosts = json_object_get(row, key);
    for (size_t i = 0; i < MIN(json_array_size(hosts), HOSTS_SHOWN); i++) {
        g_string_append(out, i ? ", " : "");
        text_append_inline(out, json_string_value(json_array_get(hosts, i)), WIDEST_CELL);
    }
    if (json_array_size(hosts) > HOSTS_SHOWN)
        g_string_append_printf(out, " and %zu more", json_array_size(hosts) - HOSTS_SHOWN);
}

static void append_verdict(GString *out, const json_t *row, const char *key)
{
    g_string_append(out, json_get_bool(row, "announced") ? "yes: " : "no: ");
    append_text(out, row, key);
}

static const Column columns[] = {
    {"PROGRAM", "program", append_text},     {"SIGNATURE", "signature", append_text},
    {"IN", "function", append_text},         {"COUNT", "count", append_number},
    {"LAST", "time", append_time},           {"SIGNAL", "signal", append_text},
    {"PID", "pid", append_number},           {"HOSTS", "hosts", append_hosts},
    {"ANNOUNCED", "reason", append_verdict},
};

/* Adds @column to each of @lines: the headings, then one for each row. */
static void add_column(GPtrArray *lines, const json_t *rows, const Column *column)
{
    size_t start = 0;
    for (size_t i = 0; i < lines->len; i++)
        start = MAX(start, text_width(((GString *)lines->pdata[i])->str));
    for (size_t i = 0; i < lines->len; i++) {
        GString *line = lines->pdata[i];
        if (start > 0)
            text_pad(line, start + 2);
        if (i == 0)
            g_string_append(line, column->heading);
        else
            column->append(line, json_array_get(rows, i - 1), column->key);
    }
}

static void append_table(GString *out, const json_t *rows)
{
    const json_t *first = json_array_get(rows, 0);
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    while (lines->len <= json_array_size(rows))
        g_ptr_array_add(lines, g_string_new(NULL));

    /* What other machines announced is not known here. */
    size_t count = G_N_ELEMENTS(columns) - (json_object_get(first, "hosts") ? 1 : 0);
    for (size_t i = 0; i < count; i++)
        if (json_object_get(first, columns[i].key))
            add_column(lines, rows, &columns[i]);
    for (size_t i = 0; i < lines->len; i++) {
        g_autofree char *line = g_string_free(lines->pdata[i], false);
        g_string_append_printf(out, "%s\n", line);
    }
}

static void append_period(GString *out, const json_t *tree)
{
    if (json_get_text(tree, "since")) {
        g_string_append(out, "since ");
        append_time(out, tree, "since");
    } else {
        g_string_append(out, json_get_bool(tree, "all_boots") ? "in the journal" : "this boot");
    }
}

void crash_list_render(GString *out, const json_t *tree)
{
    const json_t *rows = json_object_get(tree, "crashes");
    const json_t *first = json_array_get(rows, 0);
    int64_t count = 0;
    json_each (row, rows)
        count += json_get_int(row, "count");

    if (first) {
        append_table(out, rows);
        g_string_append_printf(out, "\n%" G_GINT64_FORMAT " crash%s ", count,
                               count == 1 ? "" : "es");
    } else {
        g_string_append(out, "No crashes ");
    }
    append_period(out, tree);
    g_string_append(out, ". This covers core-dumping signals only, not error exits or SIGKILL.\n");

    json_each (gap, json_object_get(tree, "gaps")) {
        g_string_append(out, "Incomplete: ");
        text_append_inline(out, json_string_value(gap), G_MAXSIZE);
        g_string_append_c(out, '\n');
    }
    if (first)
        g_string_append_printf(
            out, "Explain one with: pulsar report %s--crash %" G_GINT64_FORMAT " --text\n",
            json_object_get(first, "hosts") ? "--directory JOURNALS " : "",
            json_get_int(first, "pid"));
    else if (!json_get_bool(tree, "all_boots"))
        g_string_append(out, "For earlier boots: pulsar doctor crashes --all\n");
}
