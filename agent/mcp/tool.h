#pragma once

/* A command's answer, offered as a read-only MCP tool. */

#include "redact/safe.h"

typedef enum {
    MCP_STRING, /* a whole number is taken for its digits: models send PIDs both ways */
    MCP_STRINGS,
    MCP_INTEGER,
    MCP_BOOLEAN,
} McpType;

/* All are optional. */
typedef struct {
    const char *name;
    McpType type;
    const char *description;
} McpArgument;

typedef struct {
    const char *name;
    const char *title;
    const char *description;
    /* @arguments holds only those declared, each of its type. */
    SafeDoc *(*answer)(const json_t *arguments, GError **error);
    McpArgument arguments[3]; /* ended by one with no name */
    bool uses_network;
} McpTool;

/* Its entry in tools/list. */
json_t *mcp_tool_describe(const McpTool *tool);

/* The result of tools/call. A bad argument or a failure is a result too, with isError, so that
 * the model can read it. @arguments is an object or NULL. */
json_t *mcp_tool_call(const McpTool *tool, json_t *arguments);
