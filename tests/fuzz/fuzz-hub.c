/* The first line is a model's name, and the rest is what Hugging Face says of it. */

#include "agent/model/gguf.h"
#include "agent/model/hub.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", 2);
    g_auto(HubName) name = {0};
    if (!lines[0] || !hub_name_parse(lines[0], &name))
        return 0;

    /* Both become part of a folder's name, and so do the files' names and checksums. */
    g_assert_true(strchr(name.repository, '/') == strrchr(name.repository, '/'));
    g_assert_true(!name.variant || !strchr(name.variant, '/'));
    g_autoptr(json_t) listing = json_loads(lines[1] ? lines[1] : "", 0, NULL);
    g_autoptr(json_t) files = hub_choose(&name, listing, NULL);
    json_each (file, files) {
        g_assert_true(gguf_is_named(json_get_text(file, "path")));
        g_assert_null(strpbrk(json_get_text(file, "sha256"), "./"));
    }
    return 0;
}
