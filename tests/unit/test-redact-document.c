#include "redact/redactor.h"

/* The JSON is written with ` for ". */
static json_t *parse(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "`", '"');
    json_t *tree = json_loads(json, 0, NULL);
    g_assert_nonnull(tree);
    return tree;
}

static void assert_redacts(Redactor *redactor, const char *raw, const char *expected)
{
    g_autoptr(json_t) tree = parse(raw);
    g_autoptr(SafeDoc) doc = redact_document(redactor, tree);
    g_autofree char *found = json_dumps(safe_doc_peek(doc), 0);
    g_assert_cmpstr(g_strdelimit(found, "\"", '`'), ==, expected);
}

static void assert_redacts_alone(const char *raw, const char *expected)
{
    g_autoptr(Redactor) redactor = redactor_new(NULL, NULL);
    assert_redacts(redactor, raw, expected);
}

static void test_arguments_are_judged_by_program(void)
{
    assert_redacts_alone("{`command_line`: [`/bin/sshpass`, `-p`, `a b'c`, `ssh`, `-p`, `22`]}",
                         "{`command_line`: `/bin/sshpass -p <secret-1> ssh -p 22`}");
    assert_redacts_alone("{`command_line`: [`app`, `--password=a b; c`, `two words`, ``]}",
                         "{`command_line`: `app --password=<secret-1> 'two words' ''`}");
    assert_redacts_alone("{`command_line`: [`sshpass`, `-p`, `$ummer`, `--pass`, `${PW}`]}",
                         "{`command_line`: `sshpass -p <secret-1> --pass '${PW}'`}");
}

static void test_secret_argument_is_removed_elsewhere(void)
{
    g_autoptr(Redactor) redactor = redactor_new(NULL, NULL);
    redactor_learn_process(redactor, NULL,
                           (const char *[]){"app", "--token", "x7Kq2mZp9RvB4tLwX3nY", NULL});
    assert_redacts(redactor, "{`name`: `x7Kq2mZp9RvB4tL`, `file`: `/tmp/x7Kq2mZp9RvB4tLwX3nY.c`}",
                   "{`name`: `<secret-1>`, `file`: `/tmp/<secret-1>.c`}");
}

static void test_later_label_masks_earlier_value_and_is_counted(void)
{
    assert_redacts_alone(
        "{`report`: {`redactions`: {}}, `log`: [`got Tr0ub4dor`, `password=Tr0ub4dor 10.1.2.3:80`]}",
        "{`report`: {`redactions`: {`secret`: 1, `ip`: 1}}, "
        "`log`: [`got <secret-1>`, `password=<secret-1> <ip-1>:80`]}");
}

static void test_private_key_is_followed_across_entries(void)
{
    assert_redacts_alone(
        "[{`time`: `1`, `text`: `-----BEGIN PRIVATE"
        " KEY-----`}, {`time`: `2`, `text`: `x7Kq2mZp9RvB4tLwX3nYc8HdJ5sF6gAe`}, "
        "{`time`: `3`, `text`: `ab==`}, {`time`: `4`, `text`: `cannot parse`}]",
        "[{`time`: `1`, `text`: `-----BEGIN PRIVATE"
        " KEY-----`}, {`time`: `2`, `text`: `<secret-1>`}, "
        "{`time`: `3`, `text`: `<secret-1>`}, {`time`: `4`, `text`: `cannot parse`}]");
}

static void test_register_that_spells_text_is_masked_everywhere(void)
{
    assert_redacts_alone(
        "{`summary`: `read at 0x32726574`, `registers`: {`rax`: `0x32726574`, `rsp`: `0x7ffc10a0`}}",
        "{`summary`: `read at <text-1>`, `registers`: {`rax`: `<text-1>`, `rsp`: `0x7ffc10a0`}}");
}

static void test_symbols_and_versions_are_left_alone(void)
{
    const char *frame = "{`function`: `abc::def<token=x7Kq2mZp9RvB>`, `version`: `192.168.1.7`}";
    assert_redacts_alone(frame, frame);
}

static void test_common_names_do_not_wreck_the_text(void)
{
    g_autoptr(Redactor) redactor = redactor_new(NULL, NULL);
    redactor_learn_process(redactor, (const char *[]){"USER=dev", "SUDO_USER=kwabena", NULL}, NULL);
    redactor_learn_machine(redactor, "debian", "0123456789abcdef0123456789abcdef");
    assert_redacts(redactor,
                   "[`/dev/null libc6-dev debian`, `kwabena kwabenas`, "
                   "`01234567-89ab-cdef-0123-456789abcdef`]",
                   "[`/dev/null libc6-dev debian`, `<user-1> kwabenas`, `<id-1>`]");
}

static void test_long_string_is_shortened_after_redaction(void)
{
    for (size_t size = 4060; size < 4100; size++) {
        g_autofree char *padding = g_strnfill(size, ' ');
        g_autoptr(json_t) raw = json_sprintf("%sa://app:Tr0ub4dor@db/%s", padding, padding);
        g_autoptr(Redactor) redactor = redactor_new(NULL, NULL);
        g_autoptr(SafeDoc) doc = redact_document(redactor, raw);
        const char *text = json_string_value(safe_doc_peek(doc));
        g_assert_true(g_str_has_suffix(text, " more bytes)"));
        g_assert_null(strchr(text, 'T'));
        g_assert_true(!strchr(text, '<') || strstr(text, "<secret-1>"));
    }
}

int main(int argc, char **argv)
{
    g_setenv("HOME", "/nonexistent", true);
    g_test_init(&argc, &argv, NULL);
    g_test_set_nonfatal_assertions();
    g_test_add_func("/redact-document/arguments", test_arguments_are_judged_by_program);
    g_test_add_func("/redact-document/known-argument", test_secret_argument_is_removed_elsewhere);
    g_test_add_func("/redact-document/later-label",
                    test_later_label_masks_earlier_value_and_is_counted);
    g_test_add_func("/redact-document/private-key", test_private_key_is_followed_across_entries);
    g_test_add_func("/redact-document/registers",
                    test_register_that_spells_text_is_masked_everywhere);
    g_test_add_func("/redact-document/code", test_symbols_and_versions_are_left_alone);
    g_test_add_func("/redact-document/common-names", test_common_names_do_not_wreck_the_text);
    g_test_add_func("/redact-document/shortening", test_long_string_is_shortened_after_redaction);
    return g_test_run();
}
