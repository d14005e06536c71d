// The agent editor opens every shape of agent, changes only what was edited, and names its fields.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, cue, withConsole } from './browser.mjs';
import { adapters, create } from './fixtures.mjs';

const read = (id) => api('GET', `/v1/agents/${id}`);
const newest = async () => (await api('GET', '/v1/agents')).data[0];
const [local, managed] = [{ type: 'local' }, { type: 'managed' }];

/** Each shape, with what the list must say of its writes. */
function shapesOf(connectionId, made) {
  const github = (more) => ({ github: { connectionId, ...more } });
  const http = (approval) => [{ connectionId: made['http-connections'].id, approval }];
  const git = {
    protectedPaths: [],
    merge: { requiredChecks: ['build'], methods: ['rebase', 'merge'] },
  };
  return [
    [{}, /No GitHub$/],
    [{ workspace: local }, /No GitHub$/],
    [{ workspace: { ...managed, shell: false, network: false } }, /No GitHub$/],
    [{ workspace: { type: 'remote', environmentId: made.environments.id } }, /No GitHub$/],
    [{ workspace: local, capabilities: github() }, /asks before each write$/],
    [
      { workspace: local, capabilities: github({ extendedTools: false, approval: 'once' }) },
      /asks once/,
    ],
    [
      {
        workspace: { ...managed, network: true },
        capabilities: github({ approval: 'never', git }),
      },
      /writes without asking$/,
    ],
    [
      {
        workspace: {
          ...managed,
          network: { allow: [] },
          secretContextIds: [made['secret-contexts'].id],
        },
        capabilities: github({
          repositories: ['acme/app'],
          approval: 'always',
          gatedTools: ['github_comment_issue'],
          blockedTools: ['github_close_issue'],
        }),
      },
      /some writes pass without asking$/,
    ],
    [
      {
        workspace: local,
        capabilities: { ...github({ allowedTools: ['github_get_issue'] }), http: http('never') },
      },
      /some writes pass/,
    ],
    [
      {
        enabled: false,
        workspace: managed,
        capabilities: {
          http: http('always'),
          toolServers: [{ toolServerId: made['tool-servers'].id }],
        },
        approvals: { hookId: made['tool-approval-hooks'].id },
        artifacts: { resultHandlerId: made['result-handlers'].id, export: false },
        skills: [{ name: 'triage', description: 'For issues', instructions: 'Label them.\n' }],
        limits: { callsPerRun: 5 },
        metadata: { team: 'core' },
      },
      /asks a hook before each write$/,
    ],
  ];
}

await withConsole(
  async ({ page, open, visit, signIn, see, press, fill, field, choose, unfold, row, inspect }) => {
    /** Presses Save, and gives what was sent. */
    const save = async () => {
      const sent = page.waitForRequest((request) => request.method() === 'PATCH');
      await press('Save');
      const body = (await sent).postDataJSON();
      await page.locator('[aria-busy]').waitFor({ state: 'detached' });
      return body;
    };

    // An organization with no connection, and nothing to attach.
    await open('/agents/new');
    await signIn(ADMIN_KEY);
    await choose('Files and shell', 'An environment of yours');
    await see('Register one under Adapters first');
    await choose('Files and shell', 'None');
    await press('Create the agent');
    await see('The agent is created');
    assert.equal((await newest()).workspace, null);

    const connectionId = await cue('connect');
    const made = await adapters();
    for (const [index, [shape, words]] of shapesOf(connectionId, made).entries()) {
      const before = await create('agents', { ...shape, name: `shape ${index}` });
      await visit('/agents');
      assert.match(await row(before.name).locator('.detail').innerText(), words);
      await visit(`/agents/${before.id}`);
      await fill({ Instructions: 'Be brief.' });
      assert.deepEqual(await save(), { context: 'Be brief.', configVersion: 1 });
      if (before.capabilities.github) {
        await unfold('Branches, paths and merging');
        await fill({ 'Branch prefix': 'bot/' });
        assert.deepEqual(Object.keys((await save()).capabilities), ['github']);
        before.capabilities.github.git.branchPrefix = 'bot/';
        before.capabilities.github.approval ??= 'always';
      }
      const after = await read(before.id);
      const { configVersion, updatedAt } = after;
      assert.deepEqual(after, { ...before, context: 'Be brief.', configVersion, updatedAt });
    }

    // Every pair of connection and workspace leaves the form working.
    await visit('/agents/new');
    for (const connection of ['None', 'acme-github']) {
      await choose('Connection', connection);
      for (const type of ['remote', '', 'managed', 'local']) {
        await field('Files and shell').selectOption(type);
        assert.equal(await field('Environment').count(), Number(type === 'remote'));
        assert.equal(await field('Shell').count(), Number(type === 'managed'));
      }
    }
    assert.ok(await field('Add the extended tools').isChecked());

    // A path that is typed adds to the gateway's default.
    const plain = await create('agents', {
      workspace: local,
      capabilities: { github: { connectionId } },
    });
    await unfold('Branches, paths and merging');
    await field('Protected paths').press('Control+End');
    await page.keyboard.type('\ninfra/**');

    // A refusal names the field by its label, also in a row of a list that is folded away.
    await unfold('Skills and limits');
    await press('Add a skill');
    await fill({ Skill: 'long'.repeat(100), 'When to load it': 'Always', 'What it says': 'Hello' });
    await unfold('Skills and limits');
    await press('Create the agent');
    await inspect('agent-refused', /^Skill: /);
    assert.doesNotMatch(await page.locator('.failure').innerText(), /skills|\[0\]|line \d/);
    assert.ok(await field('Skill').evaluate((element) => element === document.activeElement));
    await press('Remove');
    await press('Create the agent');
    await see('The agent is created');
    const { id, workspace, capabilities } = await newest();
    assert.deepEqual(workspace, local);
    assert.equal(capabilities.github.extendedTools, true);
    assert.deepEqual(capabilities.github.git.protectedPaths, [
      ...plain.capabilities.github.git.protectedPaths,
      'infra/**',
    ]);

    // Fields of a later version are sent back, or left alone.
    await page.route(`**/v1/agents/${id}`, async (route) => {
      if (route.request().method() === 'PATCH') return route.fulfill({ json: {} });
      const agent = await read(id);
      agent.future = 1;
      agent.capabilities.github.future = 2;
      agent.capabilities.github.git.merge.future = 3;
      return route.fulfill({ json: agent });
    });
    await page.reload();
    await choose('Approval', 'Never ask');
    const { future, capabilities: sent } = await save();
    assert.deepEqual([future, sent.github.future, sent.github.git.merge.future], [undefined, 2, 3]);

    // An agent that has lost its repository can be disabled, in the list and in the editor.
    const narrow = { connectionId, repositories: ['acme/other'] };
    const stranded = await create('agents', {
      name: 'stranded',
      workspace: local,
      capabilities: { github: narrow },
    });
    await api('PATCH', `/v1/github-connections/${connectionId}`, {
      access: { repositories: ['acme/app'] },
    });
    await visit('/agents');
    await press('Disable', row('stranded'));
    await press('Enable', row('stranded'));
    await row('stranded').getByText('Enabled').waitFor();
    await visit(`/agents/${stranded.id}`);
    await field('Enabled').uncheck();
    await save();
    await inspect('agent-disabled', 'It has none of these while it is not enabled');
    assert.equal((await read(stranded.id)).enabled, false);

    // An adapter's gate goes back to its default, and an edit says whose tools it took.
    const notes = `/v1/http-connections/${made['http-connections'].id}`;
    await visit('/adapters');
    for (const [choice, stored] of [
      ['Yes', true],
      ['If it is trusted', null],
    ]) {
      await press('Edit', row('http-connections'));
      await unfold('Advanced');
      await choose('Accepts private data', choice);
      await save();
      assert.equal((await api('GET', notes)).acceptsPrivateData, stored);
    }
    await press('Edit', row('http-connections'));
    await unfold('Advanced');
    await fill({ 'Allowed operations': 'list' });
    await save();
    await inspect('adapter-losses', /^Lost api__http.connections__add$/);
    await see('shape 8');
  },
);
