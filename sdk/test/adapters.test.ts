import assert from 'node:assert/strict';
import { test, type TestContext } from 'node:test';

import { verifyNovoSignature } from 'novoagents';

import { admin as novo, createAgent, issuesTitled, newIssue, serve } from './world.js';

/** A server that gives `reply` to callbacks which are signed with its current secret. */
async function receiver(context: TestContext, reply: object) {
  const state = { secret: 'not-registered-yet' };
  const url = await serve(context, async (request) => {
    const { valid } = verifyNovoSignature({
      rawBody: await request.text(),
      signatureHeader: request.headers.get('Novo-Signature'),
      secret: state.secret,
    });
    return valid ? Response.json(reply) : new Response(null, { status: 401 });
  });
  return Object.assign(state, { url });
}

test("an environment verifies the gateway's calls, before and after a rotation", async (context) => {
  const host = await receiver(context, { output: { exitCode: 0, stdout: 'remote', stderr: '' } });
  const { url, secret } = Object.assign(host, { secret: 'env_secret_of_the_test' });
  const { id } = await novo.environments.register({
    type: 'http_workspace',
    name: 'staging',
    url,
    secret,
  });
  const workspace = { type: 'remote', environmentId: id } as const;
  const agent = await novo.agents.create({ context: 'Refactor.', band: 'core', workspace });
  const run = await novo.runs.create({ agentId: agent.id });
  const shell = () => novo.runs.callTool(run.id, { name: 'shell', input: { command: 'ls' } });
  assert.match((await shell()).text, /remote/);

  const rotated = await novo.environments.rotateSecret(id, { overlapSeconds: 0 });
  assert.notEqual((await shell()).status, 'completed');
  host.secret = rotated.secret ?? assert.fail('a generated secret is shown');
  assert.equal((await shell()).status, 'completed');
});

test("a hook approves in a person's place", async (context) => {
  const host = await receiver(context, { decision: 'approve' });
  const hook = await novo.toolApprovalHooks.register({
    name: 'policy',
    url: host.url,
    onHookError: 'deny',
  });
  host.secret = (await novo.toolApprovalHooks.rotateSecret(hook.id)).secret ?? '';
  const agent = await createAgent({}, { approvals: { hookId: hook.id } });
  const run = await novo.runs.create({ agentId: agent.id });
  assert.equal((await novo.runs.callTool(run.id, newIssue('Hooked'))).status, 'completed');
  assert.equal(await issuesTitled('Hooked'), 1);
});

test("a result handler's secret rotates", async () => {
  const handler = await novo.resultHandlers.register({
    name: 'archive',
    url: 'http://127.0.0.1:1',
  });
  const rotated = await novo.resultHandlers.rotateSecret(handler.id);
  assert.ok(handler.secret && rotated.secret && handler.secret !== rotated.secret);
});

test('an HTTP connection is tested, and sends the Secret that it has now', async (context) => {
  const received: (string | null)[] = [];
  const baseUrl = await serve(context, (request) => {
    received.push(request.headers.get('authorization'));
    return Promise.resolve(Response.json({}));
  });
  const paths = { '/orders': { get: { operationId: 'listOrders', responses: {} } } };
  const spec = JSON.stringify({ openapi: '3.1.0', info: { title: 'Shop', version: '1' }, paths });
  const { id } = await novo.httpConnections.register({ name: 'shop', spec, baseUrl });
  const [tool] = (await novo.httpConnections.test(id)).tools;
  assert.equal(tool?.name, 'api__shop__listOrders');

  const secret = await novo.secrets.create({ name: 'shop', value: 'first-value' });
  await novo.httpConnections.update(id, { auth: { type: 'bearer', secretId: secret.id } });
  const agent = await novo.agents.create({ capabilities: { http: [{ connectionId: id }] } });
  const run = await novo.runs.create({ agentId: agent.id });
  await novo.runs.callTool(run.id, { name: tool.name });
  await novo.secrets.rotate(secret.id, { value: 'second-value' });
  await novo.runs.callTool(run.id, { name: tool.name });
  assert.deepEqual(received, ['Bearer first-value', 'Bearer second-value']);
});

test('a tool server is tested with the Secret that it was given', async (context) => {
  const url = await serve(context, async (request) => {
    if (request.headers.get('authorization') !== 'Bearer the-token')
      return new Response(null, { status: 401 });
    const { id } = (await request.json()) as { id: unknown };
    const tools = [{ name: 'lookup', inputSchema: { type: 'object' } }];
    return Response.json({ jsonrpc: '2.0', id, result: { resultType: 'complete', tools } });
  });
  const { id } = await novo.toolServers.register({
    name: 'crm',
    url,
    protocolVersion: '2026-07-28',
  });
  assert.equal((await novo.toolServers.test(id)).ok, false);
  const secret = await novo.secrets.create({ name: 'crm', value: 'the-token' });
  await novo.toolServers.update(id, { auth: { type: 'bearer', secretId: secret.id } });
  assert.deepEqual(
    (await novo.toolServers.test(id)).tools.map((tool) => tool.name),
    ['mcp__crm__lookup'],
  );
});

test('a secret context keeps its Secret from being deleted', async () => {
  const secret = await novo.secrets.create({ name: 'npm', value: 'a-registry-token' });
  const secrets = [{ env: 'NPM_TOKEN', secretId: secret.id }];
  const context = await novo.secretContexts.register({ name: 'publishing', secrets });
  await assert.rejects(novo.secrets.delete(secret.id), { code: 'resource_in_use' });
  await novo.secretContexts.delete(context.id);
  assert.equal((await novo.secrets.delete(secret.id)).deleted, true);
});
