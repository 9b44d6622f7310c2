#include "agent/mcp/tool.h"

#include "base/error.h"
#include "redact/redactor.h"

#define EXACT_LIMIT 0x1p53 /* up to which a double holds every whole number */

static const struct {
    const char *in_schema;
    const char *in_words;
} type_names[] = {
    [MCP_STRING] = {"string", "a string"},
    [MCP_STRINGS] = {"array", "an array of strings"},
    [MCP_INTEGER] = {"integer", "a whole number"},
    [MCP_BOOLEAN] = {"boolean", "true or false"},
};

json_t *mcp_tool_describe(const McpTool *tool)
{
    json_t *properties = json_object();
    for (const McpArgument *argument = tool->arguments; argument->name; argument++) {
        json_t *items = argument->type == MCP_STRINGS ? json_pack("{ss}", "type", "string") : NULL;
        json_object_set_new(properties, argument->name,
                            json_pack("{ss so* ss}", "type", type_names[argument->type].in_schema,
                                      "items", items, "description", argument->description));
    }
    json_t *schema = json_pack("{ss so sb}", "type", "object", "properties", properties,
                               "additionalProperties", false);
    json_t *hints = json_pack("{sb sb sb sb}", "readOnlyHint", true, "destructiveHint", false,
                              "idempotentHint", true, "openWorldHint", tool->uses_network);
    return json_pack("{ss ss ss so so}", "name", tool->name, "title", tool->title, "description",
                     tool->description, "inputSchema", schema, "annotations", hints);
}

static bool is_c_string(const json_t *value)
{
    return json_is_string(value) && strlen(json_string_value(value)) == json_string_length(value);
}

/* As in JSON Schema, 5.0 is one: some clients hold every number as a real. */
static bool read_whole(const json_t *value, json_int_t *whole)
{
    double real = json_number_value(value);
    if (!json_is_number(value) || ABS(real) > EXACT_LIMIT)
        return false;
    *whole = (json_int_t)real;
    return (double)*whole == real;
}

/* NULL where @value cannot be read as @type. */
static json_t *as_type(json_t *value, McpType type)
{
    json_int_t whole = 0;
    switch (type) {
    case MCP_STRING:
        if (read_whole(value, &whole))
            return json_format("%" JSON_INTEGER_FORMAT, whole);
        return is_c_string(value) ? json_incref(value) : NULL;
    case MCP_STRINGS:
        json_each (item, value)
            if (!is_c_string(item))
                return NULL;
        return json_is_array(value) ? json_incref(value) : NULL;
    case MCP_INTEGER:
        return read_whole(value, &whole) ? json_integer(whole) : NULL;
    case MCP_BOOLEAN:
        return json_is_boolean(value) ? json_incref(value) : NULL;
    }
    return NULL;
}

static const McpArgument *find_argument(const McpTool *tool, const char *name, GError **error)
{
    g_autoptr(GString) known = g_string_new(NULL);
    for (const McpArgument *argument = tool->arguments; argument->name; argument++) {
        if (g_str_equal(argument->name, name))
            return argument;
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", argument->name);
    }
    fail(error, PULSAR_ERROR_INVALID, "%s has no argument '%s'; it takes %s", tool->name, name,
         known->len ? known->str : "none");
    return NULL;
}

static json_t *check_arguments(const McpTool *tool, json_t *given, GError **error)
{
    g_autoptr(json_t) checked = json_object();
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (given, name, value) {
        const McpArgument *argument = find_argument(tool, name, error);
        if (!argument)
            return NULL;
        /* Models that must fill in every argument leave one out this way. */
        if (json_is_null(value) || (json_is_string(value) && !json_string_length(value)))
            continue;
        if (json_object_set_new(checked, name, as_type(value, argument->type)) < 0) {
            fail(error, PULSAR_ERROR_INVALID, "%s must be %s", name,
                 type_names[argument->type].in_words);
            return NULL;
        }
    }
    return g_steal_pointer(&checked);
}

/* On a terminal an error names real paths. This one goes to a model, so it is redacted too. */
static json_t *failure(const char *message)
{
    g_autoptr(Settings) settings = settings_load(NULL);
    g_autoptr(Redactor) redactor = redactor_new(settings, NULL);
    if (!redactor)
        redactor = redactor_new(NULL, NULL);
    g_autoptr(SafeText) text = redact_text(redactor, message, strlen(message));
    return json_pack("{s[{ss ss}] sb}", "content", "type", "text", "text", safe_text_peek(text),
                     "isError", true);
}

json_t *mcp_tool_call(const McpTool *tool, json_t *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) checked = check_arguments(tool, arguments, &error);
    g_autoptr(SafeDoc) doc = checked ? tool->answer(checked, &error) : NULL;
    if (!doc) {
        g_assert(error);
        return failure(error->message);
    }

    g_autofree char *text = json_dumps(safe_doc_peek(doc), JSON_COMPACT);
    return json_pack("{s[{ss ss}] sO sb}", "content", "type", "text", "text", text,
                     "structuredContent", safe_doc_peek(doc), "isError", false);
}
