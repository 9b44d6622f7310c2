#include "report/journal/since.h"

#include "base/error.h"

static GDateTime *parse_span(const char *text, GDateTime *now)
{
    static const struct {
        const char *name;
        int seconds;
    } units[] = {
        {"seconds", 1},      {"secs", 1},         {"minutes", 60}, {"mins", 60},
        {"hours", 3600},     {"hrs", 3600},       {"days", 86400}, {"weeks", 604800},
        {"months", 2629800}, {"years", 31557600},
    };
    g_auto(GStrv) parts = g_regex_split_simple("^-?(\\d{1,6}) *([a-z]+)(?: +ago)?$", text, 0, 0);
    for (size_t i = 0; g_strv_length(parts) > 2 && i < G_N_ELEMENTS(units); i++) {
        if (!g_str_has_prefix(units[i].name, parts[2]))
            continue;
        double span = g_ascii_strtod(parts[1], NULL) * units[i].seconds;
        return g_date_time_add_seconds(now, -MIN(span, (double)g_date_time_to_unix(now)));
    }
    return NULL;
}

static GDateTime *parse_date(const char *text, GDateTime *now)
{
    /* GLib reads ISO 8601, but only with nothing left out. */
    g_auto(GStrv) parts = g_regex_split_simple(
        "^(\\d{4}-\\d\\d-\\d\\d|)[t ]*(\\d?\\d:\\d\\d|)(:[\\d.]+|) *(z|utc|[-+][\\d:]+|)$", text, 0,
        0);
    if (g_strv_length(parts) < 5 || (!*parts[1] && !*parts[2]))
        return NULL;
    g_autofree char *today = g_date_time_format(now, "%F");
    g_autofree char *whole =
        g_strconcat(*parts[1] ? parts[1] : today, strlen(parts[2]) == strlen("9:14") ? "T0" : "T",
                    *parts[2] ? parts[2] : "00:00", *parts[3] ? parts[3] : ":00",
                    g_ascii_isalpha(*parts[4]) ? "Z" : parts[4], NULL);
    return g_date_time_new_from_iso8601(whole, g_date_time_get_timezone(now));
}

static GDateTime *parse(const char *text, GDateTime *now)
{
    guint64 seconds = 0;
    if (*text == '@' && g_ascii_string_to_unsigned(text + 1, 10, 0, G_MAXUINT32, &seconds, NULL))
        return g_date_time_new_from_unix_utc((gint64)seconds);
    if (g_str_equal(text, "now"))
        return g_date_time_ref(now);
    if (g_str_equal(text, "today"))
        return parse_date("00:00", now);
    if (g_str_equal(text, "yesterday")) {
        g_autoptr(GDateTime) day_before = g_date_time_add_days(now, -1);
        return parse_date("00:00", day_before);
    }
    GDateTime *time = parse_span(text, now);
    return time ? time : parse_date(text, now);
}

bool since_parse(const char *typed, int64_t now, int64_t *since, GError **error)
{
    /* To systemd, "1M" is a month and "1m" a minute. */
    g_autoptr(GRegex) months = g_regex_new("(?<=\\d)M\\b", 0, 0, NULL);
    g_autofree char *spelt =
        g_str_is_ascii(typed) ? g_regex_replace(months, typed, -1, 0, "months", 0, NULL) : NULL;
    g_autofree char *text = spelt ? g_strstrip(g_ascii_strdown(spelt, -1)) : NULL;
    g_autoptr(GDateTime) local = g_date_time_new_from_unix_local(now / G_USEC_PER_SEC);
    g_autoptr(GDateTime) time = text ? parse(text, local) : NULL;
    if (!time)
        return fail(error, PULSAR_ERROR_USAGE,
                    "'%s' is not a time; try '2027-01-02', '2027-01-02 09:14', 'yesterday' or "
                    "'2 hours ago'",
                    typed);
    *since = g_date_time_to_unix(time) * G_USEC_PER_SEC;
    return true;
}
