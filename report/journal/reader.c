#include "report/journal/reader.h"

#include <stdlib.h>

void reader_match(Journal *journal, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *match = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* Without the match a search would return other processes' entries. */
    int result = sd_journal_add_match(journal->entries, match, 0);
    if (result < 0)
        g_error("cannot search the journal: %s", g_strerror(-result));
}

char *field_to_text(const char *value, size_t size)
{
    char *text = g_malloc(size + 1);
    memcpy(text, value, size);
    text[size] = '\0';
    for (char *nul = text; (nul += strlen(nul)) < text + size;)
        *nul = ' ';
    return text;
}

int64_t field_to_number(const char *text)
{
    /* Far above any date, and low enough that sums of times cannot overflow. */
    const guint64 most = G_MAXINT64 / 4;
    guint64 number = 0;
    return text && g_ascii_string_to_unsigned(text, 10, 0, most, &number, NULL) ? (int64_t)number
                                                                                : -1;
}

char *reader_text(Journal *journal, const char *field)
{
    const void *data = NULL;
    size_t size = 0;
    size_t name = strlen(field) + 1;
    if (sd_journal_get_data(journal->entries, field, &data, &size) < 0 || size < name)
        return NULL;
    return field_to_text((const char *)data + name, size - name);
}

int64_t reader_number(Journal *journal, const char *field)
{
    g_autofree char *text = reader_text(journal, field);
    return field_to_number(text);
}

int64_t reader_time(Journal *journal)
{
    uint64_t usec = 0;
    (void)sd_journal_get_realtime_usec(journal->entries, &usec);
    return (int64_t)usec;
}

bool reader_step_back(Journal *journal)
{
    int result = sd_journal_previous(journal->entries);
    journal->met_damage |= result < 0;
    return result > 0;
}

bool reader_is_from_boot(Journal *journal, const char *boot_id)
{
    uint64_t uptime = 0;
    sd_id128_t boot = SD_ID128_NULL;
    (void)sd_journal_get_monotonic_usec(journal->entries, &uptime, &boot);
    return g_strcmp0(SD_ID128_TO_STRING(boot), boot_id) == 0;
}

char *reader_cursor(Journal *journal)
{
    char *cursor = NULL;
    return sd_journal_get_cursor(journal->entries, &cursor) < 0 ? NULL : cursor;
}

GPtrArray *reader_values(Journal *journal, const char *field)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    const void *data = NULL;
    size_t size = 0;
    size_t name = strlen(field) + 1;
    if (sd_journal_query_unique(journal->entries, field) >= 0)
        while (sd_journal_enumerate_available_unique(journal->entries, &data, &size) > 0)
            if (size >= name)
                g_ptr_array_add(values, field_to_text((const char *)data + name, size - name));
    return values;
}
