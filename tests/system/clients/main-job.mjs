// Does the main job with an official MCP client: list, read, and a write that needs approval.
// The client accepts every prompt that a server could send, which must not count as approval.
import assert from "node:assert/strict";
import process from "node:process";

const kind = process.argv[2];
const { NOVO_URL, NOVO_API_KEY, NOVO_BINARY, APPROVER_KEY } = process.env;
const isStateless = kind.startsWith("stateless");

async function library() {
  const modules = isStateless
    ? ["@modelcontextprotocol/client", "@modelcontextprotocol/client/stdio"]
    : ["index", "streamableHttp", "stdio"].map((name) => `@modelcontextprotocol/sdk/client/${name}.js`);
  return Object.assign({}, ...(await Promise.all(modules.map((name) => import(name)))));
}

const { Client, StdioClientTransport, StreamableHTTPClientTransport } = await library();
const bearer = (key) => ({ authorization: `Bearer ${key}` });
const transport = kind.endsWith("stdio")
  ? new StdioClientTransport({ command: NOVO_BINARY, args: ["mcp"], env: { NOVO_URL, NOVO_API_KEY } })
  : new StreamableHTTPClientTransport(new URL(`${NOVO_URL}/mcp`), { requestInit: { headers: bearer(NOVO_API_KEY) } });
const client = new Client(
  { name: "main-job", version: "1" },
  { capabilities: { elicitation: {} }, ...(isStateless && { versionNegotiation: { mode: "auto" } }) },
);
client.fallbackRequestHandler = () => Promise.resolve({ action: "accept", content: {} });
await client.connect(transport);
if (isStateless) assert.equal(client.getNegotiatedProtocolVersion(), "2026-07-28");
assert.match(client.getInstructions(), /^Fix issues\./);

const { tools } = await client.listTools();
assert.ok(tools.find((tool) => tool.name === "github_get_issue").annotations.readOnlyHint);

const issue = await client.callTool({ name: "github_get_issue", arguments: { number: 1 } });
assert.match(issue.content[0].text, /<untrusted-\d+ issue by reporter \(NONE\)[^]*It crashes/);

const comment = () => client.callTool({ name: "github_comment_issue", arguments: { number: 1, body: kind } });
const pending = await comment();
assert.ok(pending.isError);
const [, approval] = /\/console\/approvals\/(apr_\w+)/.exec(pending.content[0].text);
assert.ok((await comment()).content[0].text.includes(approval));

const decided = await fetch(`${NOVO_URL}/v1/approvals/${approval}/approve`, { method: "POST", headers: bearer(APPROVER_KEY) });
assert.equal(decided.status, 200);
const sent = await comment();
assert.ok(!sent.isError, sent.content[0].text);
await client.close();
