#pragma once

/* An MCP server on a pair of streams: one JSON-RPC message a line. It speaks the revisions that
 * open with a handshake and the stateless one, as the client chooses. */

#include <stdio.h>

#include "agent/mcp/tool.h"

/* Serves @tools, ended by one with no name, until @in ends. A bad message gets an error reply;
 * only a stream that fails is a failure. */
bool mcp_serve(const McpTool *tools, FILE *in, FILE *out, GError **error);
