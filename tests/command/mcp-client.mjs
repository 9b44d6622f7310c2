// Drives `pulsar mcp` with the official client library, and prints what it got as JSON.
// Usage: node mcp-client.mjs NODE_MODULES PULSAR legacy|auto
import { createRequire } from "node:module";

const [modules, command, mode] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { Client } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));
console.log(JSON.stringify({
    version: client.getNegotiatedProtocolVersion(),
    ...(await client.listTools()),
    ...(await client.listResources()),
    ...(await client.listResourceTemplates()),
    ...(await client.listPrompts()),
    manifest: await client.callTool({ name: "manifest" }),
    refused: await client.callTool({ name: "report", arguments: { lines: -1 } }),
    guide: await client.readResource({ uri: "pulsar://guide" }),
    triage: await client.getPrompt({ name: "triage", arguments: { crash: "tilecache" } }),
}));
await client.close();
