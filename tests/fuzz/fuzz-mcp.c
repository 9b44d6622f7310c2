#include "agent/mcp/server.h"
#include "redact/redactor.h"
#include "tests/fuzz/fuzz.h"

/* Stands for the real tools, and holds the server to what it promises them. */
static SafeDoc *echo(const json_t *arguments, G_GNUC_UNUSED GError **error)
{
    const json_t *text = json_object_get(arguments, "text");
    const json_t *list = json_object_get(arguments, "list");
    const json_t *number = json_object_get(arguments, "number");
    const json_t *flag = json_object_get(arguments, "flag");
    g_assert_true(!text || strlen(json_string_value(text)) == json_string_length(text));
    g_assert_true(!list || json_is_array(list));
    g_assert_true(!number || json_is_integer(number));
    g_assert_true(!flag || json_is_boolean(flag));
    return escape_document(arguments);
}

static const McpTool tools[] = {
    {"words", "", "", echo, {{"text", MCP_STRING, ""}, {"list", MCP_STRINGS, ""}}},
    {"values", "", "", echo, {{"number", MCP_INTEGER, ""}, {"flag", MCP_BOOLEAN, ""}}},
    {0},
};

static void check_reply(const json_t *reply)
{
    g_assert_cmpstr(json_get_text(reply, "jsonrpc"), ==, "2.0");
    g_assert_nonnull(json_object_get(reply, "id"));
    g_assert_true(json_is_object(json_object_get(reply, "result")) !=
                  json_is_object(json_object_get(reply, "error")));
}

/* Whatever came before it, the last request is answered. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);
    g_string_append(input, "\n{\"jsonrpc\":\"2.0\",\"id\":\"last\",\"method\":\"initialize\"}");
    g_autofree char *output = NULL;
    size_t output_size = 0;
    FILE *in = fmemopen(input->str, input->len, "r");
    FILE *out = open_memstream(&output, &output_size);
    g_assert_true(mcp_serve(tools, in, out, NULL));
    g_assert_true(fclose(in) == 0 && fclose(out) == 0);

    g_auto(GStrv) lines = g_strsplit(g_strchomp(output), "\n", -1);
    g_assert_nonnull(lines[0]);
    for (char **line = lines; *line; line++) {
        g_autoptr(json_t) reply = json_loads(*line, JSON_ALLOW_NUL, NULL);
        json_each (part, reply)
            check_reply(part);
        if (!json_is_array(reply))
            check_reply(reply);
        if (!line[1])
            g_assert_cmpstr(json_get_text(reply, "id"), ==, "last");
    }
    return 0;
}
