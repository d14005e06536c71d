// What the scripts set up through the API before they look at a screen.

import { api } from './browser.mjs';

/** Registering calls nothing, and nothing listens here. */
export const NOWHERE = 'http://127.0.0.1:1/novo';

const operation = (operationId) => ({
  operationId,
  summary: operationId,
  responses: { 200: { description: 'Done' } },
});
export const SPEC = JSON.stringify({
  openapi: '3.0.3',
  info: { title: 'Notes', version: '1' },
  paths: { '/notes': { get: operation('list'), post: operation('add') } },
});

export const create = (path, body) => api('POST', `/v1/${path}`, body);

/** One adapter of each kind, by the path of its kind. Each is named after that path. */
export async function adapters() {
  const secrets = await create('secrets', { name: 'secrets', value: 'a-value' });
  const bodies = {
    'tool-servers': { url: NOWHERE },
    'http-connections': { spec: SPEC, baseUrl: NOWHERE },
    'tool-approval-hooks': { url: NOWHERE },
    environments: { url: NOWHERE },
    'result-handlers': { url: NOWHERE },
    'secret-contexts': { secrets: [{ env: 'TOKEN', secretId: secrets.id }] },
  };
  const made = { secrets };
  for (const [name, body] of Object.entries(bodies))
    made[name] = await create(name, { name, ...body });
  return made;
}

/** An agent on `acme/app`, and a run of it. */
export async function working(connectionId, type = 'local') {
  const agent = await create('agents', {
    name: 'fixer',
    workspace: { type },
    capabilities: { github: { connectionId, repositories: ['acme/app'] } },
  });
  const key = await create('keys', { role: 'agent', agentId: agent.id, name: 'laptop' });
  const run = await api('POST', '/v1/runs', {}, key.key);
  const call = (id, name, input) => create(`runs/${run.id}/tool-calls`, { id, name, input });
  return {
    agent,
    key,
    run,
    call,
    /** The id of a new approval. */
    ask: async (body) => (await call(body, 'github_comment_issue', { number: 1, body })).approvalId,
    async approved(...request) {
      const { approvalId } = await call(...request);
      await create(`approvals/${approvalId}/approve`, {});
      return { ...(await call(...request)), approvalId };
    },
  };
}
