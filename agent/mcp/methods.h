#pragma once

/* The MCP methods, apart from how they are framed and which revision is spoken. */

#include "agent/mcp/tool.h"

/* An error in this domain has a JSON-RPC code. */
#define MCP_ERROR (mcp_error_quark())
GQuark mcp_error_quark(void);

typedef enum {
    MCP_ERROR_PARSE = -32700,
    MCP_ERROR_REQUEST = -32600,
    MCP_ERROR_METHOD = -32601,
    MCP_ERROR_PARAMS = -32602,
    MCP_ERROR_INTERNAL = -32603,
    MCP_ERROR_NO_RESOURCE = -32002,
    MCP_ERROR_VERSION = -32022,
} McpError;

/* Sets @error and returns NULL. */
json_t *mcp_refuse(GError **error, McpError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

typedef struct {
    const char *name;
    json_t *(*run)(const McpTool *tools, const json_t *params, GError **error);
    bool cacheable; /* the same for as long as this Pulsar is installed */
} McpMethod;

/* One of those that all revisions share, or NULL. */
const McpMethod *mcp_method_find(const char *name);

/* {capabilities, instructions}: what both ways of opening say. */
json_t *mcp_introduction(void);
