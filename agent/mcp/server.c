#include "agent/mcp/server.h"

#include <errno.h>

#include "agent/mcp/methods.h"
#include "base/error.h"
#include "base/typed.h"
#include "config.h"

#define MESSAGE_LIMIT ((size_t)1024 * 1024)
#define BATCH_LIMIT 100
#define CACHE_MS (60 * 60 * 1000)

#define META "io.modelcontextprotocol/"
#define STATELESS_VERSION "2026-07-28"
#define BATCHING_VERSION "2025-03-26"

/* Newest first. */
static const char *const versions[] = {
    STATELESS_VERSION, "2025-11-25", "2025-06-18", BATCHING_VERSION, "2024-11-05", NULL,
};
static const char *const *const handshake_versions = versions + 1;

typedef struct {
    const McpTool *tools;
    const char *version; /* that the client opened with; NULL until it has */
} Server;

static json_t *server_info(void)
{
    return json_pack("{ss ss}", "name", "pulsar", "version", PULSAR_VERSION);
}

static json_t *initialize(Server *server, const json_t *params)
{
    server->version = handshake_versions[0];
    for (const char *const *version = handshake_versions; *version; version++)
        if (g_strcmp0(*version, json_get_text(params, "protocolVersion")) == 0)
            server->version = *version;

    json_t *result = mcp_introduction();
    json_set_text(result, "protocolVersion", server->version);
    json_object_set_new(result, "serverInfo", server_info());
    return result;
}

static json_t *discover(G_GNUC_UNUSED const McpTool *tools, G_GNUC_UNUSED const json_t *params,
                        G_GNUC_UNUSED GError **error)
{
    json_t *result = mcp_introduction();
    json_object_set_new(result, "supportedVersions", json_from_strv(versions));
    return result;
}
static const McpMethod discovery = {"server/discover", discover, true};

static const char *version_asked(const json_t *params)
{
    return json_get_text(json_object_get(params, "_meta"), META "protocolVersion");
}

static json_t *run_stateless(Server *server, const char *name, const json_t *params, GError **error)
{
    const char *version = version_asked(params);
    if (version && !g_strv_contains(versions, version))
        return mcp_refuse(error, MCP_ERROR_VERSION, "unsupported protocol version");
    const json_t *meta = json_object_get(params, "_meta");
    if (!version || !json_is_object(json_object_get(meta, META "clientCapabilities")))
        return mcp_refuse(error, MCP_ERROR_PARAMS,
                          "params._meta needs " META "protocolVersion and " META
                          "clientCapabilities");
    if (!server->version)
        server->version = STATELESS_VERSION;

    const McpMethod *method =
        g_str_equal(name, discovery.name) ? &discovery : mcp_method_find(name);
    if (!method)
        return mcp_refuse(error, MCP_ERROR_METHOD, "there is no such method");
    json_t *result = method->run(server->tools, params, error);
    if (!result) {
        if ((*error)->code == MCP_ERROR_NO_RESOURCE)
            (*error)->code = MCP_ERROR_PARAMS;
        return NULL;
    }

    json_set_text(result, "resultType", "complete");
    json_object_set_new(result, "_meta", json_pack("{so}", META "serverInfo", server_info()));
    if (method->cacheable) {
        json_set_int(result, "ttlMs", (int64_t)CACHE_MS);
        json_set_text(result, "cacheScope", "public");
    }
    return result;
}

static bool is_stateless(const Server *server, const char *name, const json_t *params)
{
    if (g_str_equal(name, discovery.name))
        return true;
    const char *version = version_asked(params) ? version_asked(params) : server->version;
    return version && !g_strv_contains(handshake_versions, version);
}

static json_t *run(Server *server, const char *name, const json_t *params, GError **error)
{
    if (params && !json_is_object(params) && !json_is_null(params))
        return mcp_refuse(error, MCP_ERROR_PARAMS, "params must be an object");
    if (g_str_equal(name, "initialize"))
        return initialize(server, params);
    if (is_stateless(server, name, params))
        return run_stateless(server, name, params, error);
    if (g_str_equal(name, "ping"))
        return json_object();

    const McpMethod *method = mcp_method_find(name);
    return method ? method->run(server->tools, params, error)
                  : mcp_refuse(error, MCP_ERROR_METHOD, "there is no such method");
}

/* Takes @data. It and @id may be NULL. */
static json_t *error_reply(json_t *id, int code, const char *message, json_t *data)
{
    return json_pack("{ss sO? s{si ss so*}}", "jsonrpc", "2.0", "id", id, "error", "code", code,
                     "message", message, "data", data);
}

/* NULL where none is due. */
static json_t *reply_to_message(Server *server, const json_t *message)
{
    json_t *id = json_object_get(message, "id");
    const char *method = json_get_text(message, "method");
    bool is_reply = json_object_get(message, "result") || json_object_get(message, "error");
    if (method ? !id : is_reply)
        return NULL;

    if (!json_is_string(id) && !json_is_number(id))
        id = NULL;
    if (!id || !method || g_strcmp0(json_get_text(message, "jsonrpc"), "2.0") != 0)
        return error_reply(id, MCP_ERROR_REQUEST,
                           "a request needs jsonrpc \"2.0\", a method, and a string or number id",
                           NULL);

    const json_t *params = json_object_get(message, "params");
    g_autoptr(GError) error = NULL;
    json_t *result = run(server, method, params, &error);
    if (result)
        return json_pack("{ss sO so}", "jsonrpc", "2.0", "id", id, "result", result);

    json_t *data = NULL;
    if (error->code == MCP_ERROR_VERSION)
        data = json_pack("{so ss}", "supported", json_from_strv(versions), "requested",
                         version_asked(params));
    return error_reply(id, error->code, error->message, data);
}

static json_t *reply_to_batch(Server *server, const json_t *batch)
{
    size_t size = json_array_size(batch);
    if (g_strcmp0(server->version, BATCHING_VERSION) != 0 || size == 0 || size > BATCH_LIMIT)
        return error_reply(NULL, MCP_ERROR_REQUEST,
                           "a batch needs revision " BATCHING_VERSION
                           " and 1 to " G_STRINGIFY(BATCH_LIMIT) " messages",
                           NULL);

    g_autoptr(json_t) replies = json_array();
    json_each (message, batch) {
        json_t *reply = reply_to_message(server, message);
        if (reply)
            json_array_append_new(replies, reply);
    }
    return json_array_size(replies) ? g_steal_pointer(&replies) : NULL;
}

static json_t *reply_to_line(Server *server, const GString *line)
{
    if (line->len > MESSAGE_LIMIT)
        return error_reply(NULL, MCP_ERROR_REQUEST, "the message is over the limit of 1 MiB", NULL);
    const char *text = typed_skip_mark(line->str);
    size_t size = line->len - (size_t)(text - line->str);
    if (strspn(text, " \t\r") == size)
        return NULL;

    g_autoptr(json_t) message = json_loadb(text, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
    if (!message)
        return error_reply(NULL, MCP_ERROR_PARSE, "the line is not JSON in UTF-8", NULL);
    return json_is_array(message) ? reply_to_batch(server, message)
                                  : reply_to_message(server, message);
}

/* Not getline(), which would keep all of an endless line: this keeps one byte past the limit. */
static bool read_line(FILE *in, GString *line)
{
    g_string_truncate(line, 0);
    int byte = 0;
    while ((byte = getc_unlocked(in)) != EOF && byte != '\n')
        if (line->len <= MESSAGE_LIMIT)
            g_string_append_c(line, (char)byte);
    return byte != EOF || line->len > 0;
}

bool mcp_serve(const McpTool *tools, FILE *in, FILE *out, GError **error)
{
    Server server = {tools};
    g_autoptr(GString) line = g_string_new(NULL);
    while (read_line(in, line)) {
        g_autoptr(json_t) reply = reply_to_line(&server, line);
        g_autofree char *text = reply ? json_dumps(reply, JSON_COMPACT) : NULL;
        if (text && (fprintf(out, "%s\n", text) < 0 || fflush(out) != 0))
            return fail_errno(error, errno, "cannot write to the client");
    }
    return !ferror(in) || fail_errno(error, errno, "cannot read from the client");
}
