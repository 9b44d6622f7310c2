/* An agent's settings are the user's: an entry that is added and removed must leave no trace. */

#include "agent/add/jsonc.h"
#include "agent/add/toml.h"
#include "tests/fuzz/fuzz.h"

static void edit_json(const char *text)
{
    static const char *const path[] = {"mcp", "pulsar", NULL};
    g_autoptr(json_t) before = jsonc_parse(text, NULL);
    json_t *servers = json_object_get(before, path[0]);
    if (!json_is_object(servers))
        return;

    if (json_object_get(servers, path[1])) {
        g_autofree char *removed = jsonc_remove(text, path);
        g_autoptr(json_t) after = jsonc_parse(removed, NULL);
        json_object_del(servers, path[1]);
        g_assert_true(json_equal(before, after));
        return;
    }
    g_autofree char *added = jsonc_insert(text, path, json_true());
    g_autoptr(json_t) after = jsonc_parse(added, NULL);
    json_object_set_new(servers, path[1], json_true());
    g_assert_true(json_equal(before, after));
    g_autofree char *removed = jsonc_remove(added, path);
    g_assert_cmpstr(removed, ==, text);
}

static void edit_toml(const char *text)
{
    const char *table = "mcp_servers.pulsar";
    const char *entry = "[mcp_servers.pulsar]\ncommand = \"pulsar\"";
    g_autofree char *present = toml_table_lines(text, table);
    g_autofree char *added = toml_append(text, entry);
    g_autofree char *found = toml_table_lines(added, table);

    /* A string or an array that is never closed swallows the entry; that is no TOML. */
    if (*present || !g_str_equal(found, entry))
        return;
    g_autofree char *removed = toml_remove(added, table);
    g_assert_cmpstr(removed, ==, text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup((const char *)data, size);
    edit_json(text);
    edit_toml(text);
    return 0;
}
