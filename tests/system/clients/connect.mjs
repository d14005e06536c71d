// Connects the official MCP client that the first argument names. The client accepts every prompt
// that a server could send, which must not count as approval.
import assert from "node:assert/strict";
import process from "node:process";

export const kind = process.argv[2];
const { NOVO_URL, NOVO_API_KEY, NOVO_BINARY } = process.env;
const isStateless = kind.startsWith("stateless");

async function library() {
  const modules = isStateless
    ? ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"]
    : ["index", "streamableHttp", "stdio"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`);
  return Object.assign({}, ...(await Promise.all(modules.map((name) => import(name)))));
}

const { Client, StdioClientTransport, StreamableHTTPClientTransport } = await library();
export const bearer = (key) => ({ authorization: `Bearer ${key}` });
const transport = kind.endsWith("stdio")
  ? new StdioClientTransport({ command: NOVO_BINARY, args: ["mcp"], env: { NOVO_URL, NOVO_API_KEY } })
  : new StreamableHTTPClientTransport(new URL(`${NOVO_URL}/mcp`), { requestInit: { headers: bearer(NOVO_API_KEY) } });
export const client = new Client(
  { name: "test", version: "1" },
  { capabilities: { elicitation: {} }, ...(isStateless && { versionNegotiation: { mode: "auto" } }) },
);
client.fallbackRequestHandler = () => Promise.resolve({ action: "accept", content: {} });
await client.connect(transport);
if (isStateless) assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
