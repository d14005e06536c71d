// Does the main job with an official MCP client: list, read, and a write that needs approval.
import assert from "node:assert/strict";
import process from "node:process";
import { bearer, client, kind } from "./connect.mjs";

const { NOVO_URL, APPROVER_KEY } = process.env;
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
