// @github-tools/sdk is a library. This is the least that makes it answer MCP tool calls on stdio.
import process from "node:process";
import { createInterface } from "node:readline";

import { createGithubTools } from "@github-tools/sdk";

const tools = createGithubTools({ token: "unused", requireApproval: false });

async function call({ name, arguments: sent }) {
  const tool = tools[name];
  const input = tool.inputSchema.parse(sent);
  const output = await tool.execute(input, { toolCallId: "call", messages: [] });
  const { value } = await tool.toModelOutput({ toolCallId: "call", input, output });
  return { content: [{ type: "text", text: typeof value === "string" ? value : JSON.stringify(value) }] };
}

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = method === "tools/call" ? await call(params) : {};
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
});
