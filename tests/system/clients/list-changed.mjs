// Says when it has listed the tools, and prints the adapters' tools once it is told of a change.
import assert from "node:assert/strict";
import { client, kind } from "./connect.mjs";

const imported = async () =>
  (await client.listTools()).tools.map(({ name }) => name).filter((name) => name.startsWith("mcp__"));

assert.equal(client.getServerCapabilities().tools.listChanged, true);
const told = new Promise((resolve) => {
  client.fallbackNotificationHandler = async ({ method }) => {
    if (method === "notifications/tools/list_changed") resolve();
  };
});
if (kind.startsWith("stateless")) await client.listen({ toolsListChanged: true });
assert.deepEqual(await imported(), []);
console.log("listed");
await told;
console.log((await imported()).join(" "));
await client.close();
