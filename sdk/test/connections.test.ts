import assert from 'node:assert/strict';
import { test } from 'node:test';

import { ConflictError, InvalidRequestError, NotFoundError } from 'novoagents';

import { admin as novo, collect, variable } from './world.js';

const returnUrl = 'http://127.0.0.1:1/settings';

/** A person follows the link on GitHub, and their browser comes back to the gateway. */
async function follow(step: 'install' | 'request', link: string) {
  const page = await fetch(`${variable('TEST_GITHUB_URL')}/${step}`, {
    method: 'POST',
    body: link,
  });
  await fetch(await page.text(), { redirect: 'manual' });
}

test("a member's request waits for an owner", async () => {
  const { id, url } = await novo.githubConnections.authorize({ name: 'requested', returnUrl });
  await follow('request', url);
  assert.equal((await novo.githubConnections.getAuthorization(id)).status, 'action_required');
});

test('a connection is authorized, narrowed, checked, used, repaired and deleted', async () => {
  const connections = novo.githubConnections;
  const { id, url } = await connections.authorize({ name: 'acme-github', returnUrl });
  assert.equal((await connections.getAuthorization(id)).status, 'pending');
  await follow('install', url);
  const { status, connection } = await connections.getAuthorization(id);
  assert.equal(status, 'completed');
  assert.deepEqual(connection.access.repositories, ['acme/app', 'acme/other']);
  assert.deepEqual(await connections.get(id), connection);
  assert.deepEqual((await connections.list({ limit: 1 })).data, [connection]);

  const selected = (await connections.listRepositories(id)).data;
  assert.deepEqual(
    selected.map((each) => each.repository),
    connection.access.repositories,
  );
  assert.deepEqual(await collect(connections.listRepositories(id, { limit: 1 })), selected);
  const access = { repositories: ['acme/app'], owners: ['acme'], account: true };
  assert.deepEqual((await connections.update(id, { access })).access, access);
  await assert.rejects(
    connections.update(id, { access: { repositories: ['acme/gone'] } }),
    (error) => {
      assert.ok(error instanceof InvalidRequestError);
      assert.deepEqual(error.details.repositories, ['acme/gone']);
      return true;
    },
  );

  assert.equal((await connections.sync(id)).status, 'ready');
  const probe = await connections.test(id);
  assert.deepEqual([probe.ok, probe.status, probe.accountGrant?.ok], [true, 'ready', true]);
  assert.equal(probe.repositories.length, 1);

  const agent = await novo.agents.create({
    context: 'Fix issues.',
    band: 'core',
    workspace: { type: 'managed', filesystem: true, shell: true },
    capabilities: {
      github: {
        connectionId: id,
        repositories: ['acme/app'],
        git: { branchPrefix: 'novo/', baseBranches: ['main'] },
        allowedTools: ['github_get_issue', 'github_comment_issue'],
        approval: 'always',
        gatedTools: ['github_comment_issue'],
      },
    },
  });
  const available = (await novo.agents.tools(agent.id)).data.filter((tool) => tool.available);
  assert.deepEqual(available.map((tool) => tool.name).sort(), [
    'github_comment_issue',
    'github_get_issue',
  ]);

  assert.equal((await connections.authorize({ connectionId: id, returnUrl })).id, id);
  await assert.rejects(connections.delete(id), (error) => {
    assert.ok(error instanceof ConflictError);
    assert.deepEqual([error.code, error.details.inUseByAgentIds], ['resource_in_use', [agent.id]]);
    return true;
  });
  await novo.agents.delete(agent.id);
  await connections.delete(id);
  await assert.rejects(connections.get(id), NotFoundError);
});
