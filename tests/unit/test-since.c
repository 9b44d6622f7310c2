#include "base/error.h"
#include "base/format.h"
#include "report/journal/since.h"

/* 2027-01-04 12:00 UTC */
#define NOW ((int64_t)1799064000 * G_USEC_PER_SEC)

static void test_reads_times_as_typed(void)
{
    static const char *const cases[][2] = {
        {"2027-01-02", "2027-01-01T22:00:00Z"},
        {" 2027-01-02  09:14\r\n", "2027-01-02T07:14:00Z"},
        {"2027-01-02T09:14:07Z", "2027-01-02T09:14:07Z"},
        {"2027-01-02 09:14:07 UTC", "2027-01-02T09:14:07Z"},
        {"2027-01-02T09:14:07-05:00", "2027-01-02T14:14:07Z"},
        {"09:14", "2027-01-04T07:14:00Z"},
        {"9:14", "2027-01-04T07:14:00Z"},
        {"1M", "2026-12-05T01:30:00Z"},
        {"Today", "2027-01-03T22:00:00Z"},
        {"yesterday", "2027-01-02T22:00:00Z"},
        {"-90m", "2027-01-04T10:30:00Z"},
        {"2h", "2027-01-04T10:00:00Z"},
        {"3 Days ago", "2027-01-01T12:00:00Z"},
        {"999999 years ago", "1970-01-01T00:00:00Z"},
        {"@60", "1970-01-01T00:01:00Z"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t since = 0;
        g_autoptr(GError) error = NULL;
        (void)since_parse(cases[i][0], NOW, &since, &error);
        g_assert_no_error(error);
        g_autofree char *text = format_time(since);
        g_assert_cmpstr(text, ==, cases[i][1]);
    }
}

static void test_refuses_what_is_no_time(void)
{
    static const char *const cases[] = {"",      "soon",  "5", "2027-02-30",
                                        "25:00", "2 ago", "@", "\xff"};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t since = 0;
        g_autoptr(GError) error = NULL;
        g_assert_false(since_parse(cases[i], NOW, &since, &error));
        g_assert_error(error, PULSAR_ERROR, PULSAR_ERROR_USAGE);
    }
}

int main(int argc, char **argv)
{
    g_setenv("TZ", "EET-2", true);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/since/reads-times-as-typed", test_reads_times_as_typed);
    g_test_add_func("/since/refuses-what-is-no-time", test_refuses_what_is_no_time);
    return g_test_run();
}
