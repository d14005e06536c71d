// Reads an issue with an official MCP client, and prints a line for each progress notification.
import assert from "node:assert/strict";
import { client, kind } from "./connect.mjs";

const call = { name: "github_get_issue", arguments: { number: 1 } };
const options = { onprogress: () => console.log("progress") };
// The older client takes a schema for the result before its options.
const issue = await (kind.startsWith("handshake") ? client.callTool(call, undefined, options) : client.callTool(call, options));
assert.match(issue.content[0].text, /It crashes/);
await client.close();
