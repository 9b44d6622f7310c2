/* Seeded random input. The fuzz target checks the same promises without a seed. */

#include "tests/unit/redact-promises.h"

#define ROUNDS 300

/* Pieces of every syntax, so that random joins of them reach deep into the rules. */
static const char fragments[] =
    "password|token|api_key|user|ssid|serial|Cookie: |Bearer |mysql -p|curl -u |--pass |=|: | = |\"|"
    "'|\\\"|\\n|\\|%3D|%22|&quot;|&|;|,|(|)|{|}|[|]|<|>|</| | | |\n|\r\n|\t|\x1b[31m|\xff|\xc3|é|"
    "\xe2\x80\xae\xe2\x80\xac|\x7f|@|://|https|/home/|ada|example.org|192.168.1.7|fe80::1|::|3c:22:fb:01:a2:9e|"
    "0x|Tr0ub4dor|x7Kq2mZp9RvB4tLwX3nYc8HdJ5sF6gAe|cGFzc3dvcmQ9aHVudGVyMg==|<secret-1>|"
    "-----BEGIN |PRIVATE KEY-----|" KNOWN_SECRET;

static const char clauses[] =
    "password=Tr0ub4dor|{\"token\": \"x7Kq2mZp9RvB4tLw\"}|postgres://ada:hunter2@db.example/app|"
    "mysql -u ada -ptiger shop|curl -u ada:tiger https://example.org|from 192.168.1.7 port 22|"
    "[2001:db8::7]:443|Ada Byron <ada@example.org>|/home/ada/src/a.c:12|ssid=\"Byron 5G\"|"
    "link 3c:22:fb:01:a2:9e|Authorization: Bearer x7Kq2mZp9RvB4tLwX3nY|Cookie: id=x7Kq2mZp9Rv|"
    "session opened for user ada|ssh ada@adas-x1|\x1b[31mfailed\x1b[0m|caf\xe9|\xe2\x80\xae\xe2\x80\xac|"
    "token%3Dx7Kq2mZp9RvB4tLw|cGFzc3dvcmQ9aHVudGVyMg==|in evict (cache.c:212)|" KNOWN_SECRET;

static GString *draw(GRand *random, const char *pieces, const char *separator, int most)
{
    g_auto(GStrv) choices = g_strsplit(pieces, "|", 0);
    GString *text = g_string_new(NULL);
    for (int left = g_rand_int_range(random, 1, most); left; left--) {
        g_string_append(text, choices[g_rand_int_range(random, 0, (int)g_strv_length(choices))]);
        g_string_append(text, separator);
    }
    return text;
}

static void test_any_input_comes_out_fit_to_show(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) raw = draw(random, fragments, "", 60);
        if (round % 4 == 0)
            raw->str[g_rand_int_range(random, 0, (int)raw->len)] = (char)g_rand_int(random);
        assert_stream_keeps_promises(raw->str, raw->len);
        assert_document_keeps_promises(raw->str, raw->len);
    }
}

static void test_second_pass_changes_nothing(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GString) raw = draw(random, clauses, round % 3 ? " " : "\n", 8);
        g_autofree char *once = redact_in_blocks(raw->str, raw->len, raw->len);
        g_autofree char *twice = redact_in_blocks(once, strlen(once), raw->len);
        g_assert_cmpstr(twice, ==, once);
    }
}

/* A run of one piece is what makes a pattern backtrack. */
static void test_long_runs_reach_no_limit(void)
{
    g_auto(GStrv) pieces = g_strsplit("a|Ab|a_|a.|sha1|1|(| |'|\\", "|", 0);
    g_auto(GStrv) labels = g_strsplit("password = |token=|user: |Bearer |-p ", "|", 0);
    for (char **piece = pieces; *piece; piece++) {
        g_autoptr(GString) raw = g_string_new(NULL);
        for (char **label = labels; *label; label++) {
            g_string_append(raw, *label);
            for (int i = 0; i < 60; i++)
                g_string_append(raw, *piece);
            g_string_append(raw, "-7!\n");
        }
        assert_stream_keeps_promises(raw->str, raw->len);
    }
}

/* A long line is searched in windows of 256 KiB, and written up to 16 KiB before their end. */
static void test_secret_is_found_at_a_windows_edge(void)
{
    const size_t edges[] = {(size_t)240 * 1024, (size_t)256 * 1024};
    for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
        for (size_t back = 0; back < 24; back += 3) {
            g_autofree char *padding = g_strnfill(edges[i] - back, ' ');
            g_autofree char *raw = g_strconcat(padding, "password=Tr0ub4dor", padding, "é.", NULL);
            g_autofree char *expected =
                g_strconcat(padding, "password=<secret-1>", padding, "é.", NULL);
            g_autofree char *found = redact_in_blocks(raw, strlen(raw), 65536);
            g_assert_true(g_str_equal(found, expected));
        }
    }
}

int main(int argc, char **argv)
{
    g_setenv("HOME", "/nonexistent", true);
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/redact-properties/fit-to-show", test_any_input_comes_out_fit_to_show);
    g_test_add_func("/redact-properties/idempotent", test_second_pass_changes_nothing);
    g_test_add_func("/redact-properties/long-runs", test_long_runs_reach_no_limit);
    g_test_add_func("/redact-properties/window-edge", test_secret_is_found_at_a_windows_edge);
    return g_test_run();
}
