// Edits that meet another admin's, a slow reply or none, and edits that take something from agents.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, cue, withConsole } from './browser.mjs';
import { NOWHERE, SPEC, adapters, create } from './fixtures.mjs';

const connectionId = process.argv[2];
const made = await adapters();
await create('http-connections', { name: 'second', spec: SPEC, baseUrl: NOWHERE });
const attached = (approval) => [{ connectionId: made['http-connections'].id, approval }];
const skill = (name, instructions) => ({ name, description: 'When needed', instructions });
const shared = await create('agents', {
  name: 'shared',
  enabled: false,
  skills: [skill('one', 'First')],
  capabilities: { http: attached('never') },
});
const remote = await create('agents', {
  name: 'remote',
  workspace: { type: 'remote', environmentId: made.environments.id },
});
const sandboxed = await create('agents', {
  name: 'sandboxed',
  workspace: { type: 'managed', secretContextIds: [made['secret-contexts'].id] },
  approvals: { hookId: made['tool-approval-hooks'].id },
  capabilities: { github: { connectionId, repositories: ['acme/app', 'acme/other'] } },
});

await withConsole(async (person) => {
  const { page, open, visit, signIn, see, press, fill, field, unfold, choose, row } = person;
  /** The next request that changes something is carried out, and `then` gets its reply. */
  const intercept = (address, then) =>
    page.route(address, async (route) => then(route, await route.fetch()), { times: 1 });

  // Two admins' changes to one list are both kept, and the heading follows.
  const path = `/v1/agents/${shared.id}`;
  await open(`/agents/${shared.id}`);
  await signIn(ADMIN_KEY);
  await press('Attach an HTTP connection');
  await field('HTTP connection').last().selectOption({ label: 'second' });
  await unfold('Skills and limits');
  await fill({ 'What it says': 'Mine' });
  await api('PATCH', path, {
    enabled: true,
    skills: [skill('one', 'Theirs'), skill('two', 'Second')],
    capabilities: { http: attached('always') },
  });
  await press('Save');
  await see('Someone else has changed this too, to: Theirs');
  assert.equal(await page.locator('.heading .badge').count(), 0);
  await press('Save');
  await see(/^Saved/);
  const { skills, capabilities } = await api('GET', path);
  assert.deepEqual(skills, [skill('one', 'Mine'), skill('two', 'Second')]);
  assert.deepEqual(
    capabilities.http.map(({ approval }) => approval),
    ['always', 'always'],
  );

  // A Save whose reply was lost is not blamed on someone else.
  await page.locator('[aria-busy]').waitFor({ state: 'detached' });
  await field('Enabled').uncheck();
  await intercept(`**${path}`, (route) => route.abort());
  await press('Save');
  await see('did not answer');
  await press('Save');
  await see('This is saved already');
  await page.locator('.heading').getByText('Disabled').waitFor();

  // A late reply neither moves the person nor erases their next draft.
  await visit('/agents/new');
  await fill({ Name: 'slow' });
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await intercept('**/v1/agents', (route, response) => hold({ route, response }));
  await press('Create the agent');
  const { route, response } = await held;
  await visit('/nowhere');
  await visit('/agents/new');
  await see('These edits were sent');
  await fill({ Name: 'next' });
  await route.fulfill({ response });
  await see('The agent is created');
  await page.reload();
  assert.equal(await field('Name').inputValue(), 'next');

  // Nor does a reload call unsent what was sent.
  await intercept('**/v1/agents', () => page.reload());
  await press('Create the agent');
  await see('These edits were sent');

  // A creation whose reply was lost can be sent again, and a pattern shows what it matches.
  await visit('/nowhere');
  await visit('/agents/new');
  await fill({ Name: 'once' });
  await choose('Repositories', 'By pattern');
  await fill({ 'Names and patterns': 'acme/o*' });
  await see('It reaches 1 repository now: acme/other.');
  await intercept('**/v1/agents', (route) => route.abort());
  await press('Create the agent');
  await see('it will not be created twice');
  await press('Create the agent');
  await see('The agent is created: once');
  const named = (await api('GET', '/v1/agents')).data.filter(({ name }) => name === 'once');
  assert.deepEqual(
    named.map(({ capabilities }) => capabilities.github.repositories),
    [['acme/o*']],
  );

  // A key's expiry is set and shown.
  await create('keys', { role: 'approver', name: 'brief' });
  await visit('/keys');
  await press('Expiry', row('brief'));
  await choose('Expires', 'In a week');
  await press('Save');
  await row('brief').getByText('expires').waitFor();

  // Disabling an adapter names the agents that feel it.
  await create('secrets', { name: 'secrets', value: 'a-namesake' });
  await visit('/adapters');
  for (const [adapter, agent, loss] of [
    ['environments', 'remote', 'its file and shell tools fail'],
    ['tool-approval-hooks', 'sandboxed', 'its approvals wait for a person'],
    ['secret-contexts', 'sandboxed', 'no longer get TOKEN'],
  ]) {
    await press('Edit', row(adapter));
    if (adapter === 'secret-contexts') {
      const offered = await field('Secret').locator('option').allTextContents();
      assert.equal(new Set(offered.filter((each) => each.startsWith('secrets'))).size, 2);
    }
    await unfold('Advanced');
    await field('Enabled').uncheck();
    await press('Save');
    await row(agent).getByText(loss).waitFor();
    await press('Close');
  }

  // The browser asks before a reload takes a new secret away.
  await press('Rotate', row('environments'));
  await press('Rotate');
  await see('novo_sig_');
  const question = page.waitForEvent('dialog').then((asked) => asked.dismiss());
  await page.evaluate(() => void setTimeout(() => location.reload()));
  await question;
  await press('Done');

  await visit('/agents');
  await row('sandboxed').getByText('asks before each write').waitFor();
  await visit(`/agents/${remote.id}`);
  await see('Left out (6)');

  // A Sync that drops a repository names its agents, which can still be changed.
  await visit(`/connections/${connectionId}`);
  await page.getByText('Asking GitHub').waitFor({ state: 'detached' });
  await cue('deselect acme/app');
  await press('Sync');
  await row('sandboxed').getByText('Lost acme/app').waitFor();
  await press('Close');

  await visit(`/agents/${sandboxed.id}`);
  await see('The connection does not grant acme/app');
  await see('GitHub reads');
  await choose('Approval', 'Never ask');
  await press('Save');
  await see(/^Saved/);

  // A second try goes on with the connection that the first began.
  await create('github-connections/authorize', { name: 'globex' });
  await visit('/connections');
  await press('Connect GitHub');
  await fill({ Name: 'globex' });
  await press('Get a link for an owner');
  await press('End it and go on');
  await press('Done');
  const { data } = await api('GET', '/v1/github-connections');
  assert.equal(data.filter(({ name }) => name === 'globex').length, 1);

  // A filter is no draft, and an export takes the one that is chosen.
  await visit('/audit');
  await choose('Kind', 'Runs');
  const exported = page.waitForRequest(/export\/csv\?kind=run$/);
  await press('Export CSV');
  await exported;
  await see('Nothing matches');
  await choose('Kind', 'Decisions');
  await page.goBack();
  await see('agent.create');
  assert.equal(await field('Kind').inputValue(), '');
});
