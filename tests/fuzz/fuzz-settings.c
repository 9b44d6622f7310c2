#include "base/settings.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_autoptr(Settings) settings = settings_new();
    g_autoptr(GError) error = NULL;
    if (!settings_parse(settings, "config", text, &error)) {
        g_assert_true(g_str_has_prefix(error->message, "config, line "));
        return 0;
    }

    /* A command that was accepted can always be run. */
    if (settings_get(settings, "terminal", "command")) {
        g_auto(GStrv) argv = settings_get_argv(settings, "terminal", "command");
        g_assert_true(argv && argv[0]);
    }
    return 0;
}
