// The gateway under test. `tests/system/suite/sdk.rs` starts it and names it in the environment.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { TestContext } from 'node:test';

import { type AgentConfigInput, type GithubCapabilityInput, Novo } from 'novoagents';

export function variable(name: string): string {
  return (
    process.env[name] ?? assert.fail(`${name} is not set. Run \`cargo test --test system sdk\``)
  );
}

export const admin = new Novo({ apiKey: variable('NOVO_API_KEY'), baseUrl: variable('NOVO_URL') });

export function createAgent(
  github: Partial<GithubCapabilityInput> = {},
  rest: AgentConfigInput = {},
) {
  const connectionId = variable('TEST_CONNECTION_ID');
  return admin.agents.create({
    context: 'Fix issues.',
    workspace: { type: 'managed', filesystem: true, shell: true },
    capabilities: { github: { connectionId, repositories: ['acme/app'], ...github } },
    ...rest,
  });
}

/** A run of a new agent, and a client that holds only its token. */
export async function openRun(github: Partial<GithubCapabilityInput> = {}, send = fetch) {
  const run = await admin.runs.create({ agentId: (await createAgent(github)).id });
  return { run, agent: new Novo({ apiKey: run.token, fetch: send }) };
}

export function newIssue(title: string) {
  return { name: 'github_create_issue', input: { title } };
}

/** How many issues on GitHub have this title. */
export async function issuesTitled(title: string): Promise<number> {
  const titles = await (await fetch(`${variable('TEST_GITHUB_URL')}/issues`)).json();
  return (titles as string[]).filter((each) => each === title).length;
}

export async function collect<T>(items: AsyncIterable<T>): Promise<T[]> {
  const all = [];
  for await (const item of items) all.push(item);
  return all;
}

/** Serves `handle` on loopback until the test ends, and returns its URL. */
export async function serve(context: TestContext, handle: (request: Request) => Promise<Response>) {
  const server = createServer((incoming, outgoing) => {
    void text(incoming).then(async (body) => {
      const headers = incoming.headers as Record<string, string>;
      const init = { method: incoming.method ?? 'GET', headers, body: body || null };
      const response = await handle(new Request(`http://127.0.0.1${incoming.url ?? ''}`, init));
      outgoing.writeHead(response.status, Object.fromEntries(response.headers));
      outgoing.end(await response.text());
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => {
    server.close().closeAllConnections();
  });
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}
