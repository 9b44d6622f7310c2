#include "base/error.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/settings.h"
#include "tests/unit/scratch-config.h"

static void test_typed_forms_read_like_the_clean_one(void)
{
    static const char *const forms[] = {
        "[notify]\nwithout-agent=true\n",
        "\xef\xbb\xbf[Notify]\r\n\r\n  Without_Agent = YES  \r\n",
        "; note\n# note\n[ notify ]\nwithout-agent = no\n\twithout agent\t=\ton",
        "[notify]\nwithout-agent = \"true\"\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(Settings) settings = settings_new();
        g_assert_true(settings_parse(settings, "config", forms[i], NULL));
        g_assert_true(settings_enabled(settings, "notify", "without-agent"));
    }
}

static void test_error_names_the_line_and_not_the_value(void)
{
    static const char *const mistakes[] = {
        "[redact]\nvaleu = hunter2",
        "[redcat]\nvalue = hunter2",
        "[redact]\nhunter2",
        "[report]\ndeep = hunter2",
        "[terminal]\ncommand = 'hunter2",
        "\nvalue = hunter2",
        "[redact]\nvalue = hunter2\xff",
        "[redact]\nvalue = hunter2 # mine",
        "[redact]\npattern = 'hunter2+'",
        "[redact]\npattern = hunter2+\t; mine",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(Settings) settings = settings_new();
        g_autoptr(GError) error = NULL;
        g_assert_false(settings_parse(settings, "config", mistakes[i], &error));
        g_assert_true(g_str_has_prefix(error->message, "config, line 2: "));
        g_assert_null(strstr(error->message, "hunter2"));
    }
}

static void test_store_keeps_other_lines_as_typed(void)
{
    g_autofree char *file = paths_config("config");
    g_assert_true(file_write(file, "# mine\r\n[Agent]\r\ndefault=a\r\n\r\n; end", 0600, NULL));
    g_assert_true(settings_store("agent", "default", "b", NULL));
    g_autofree char *text = file_read(file, 100, NULL, NULL);
    g_assert_cmpstr(text, ==, "# mine\r\n[Agent]\r\ndefault = b\r\n\r\n; end");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/settings/typed-forms", test_typed_forms_read_like_the_clean_one);
    g_test_add_func("/settings/errors", test_error_names_the_line_and_not_the_value);
    g_test_add_func("/settings/store", test_store_keeps_other_lines_as_typed);
    return run_with_scratch_config();
}
