// An admin writes, tries and saves an agent's rules, and sets up a notifier.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { ADMIN_KEY, api, withConsole } from './browser.mjs';
import { working } from './fixtures.mjs';

const { agent, run, call, ask } = await working(process.argv[2]);
await ask('Earlier');
const stored = async () => (await api('GET', `/v1/agents/${agent.id}`)).rules;

const receiver = createServer((request, response) => {
  response.writeHead(request.url === '/right' ? 204 : 500).end();
});
await once(receiver.listen(0, '127.0.0.1').unref(), 'listening');
const address = `http://127.0.0.1:${receiver.address().port}`;

await withConsole(async (person) => {
  const { page, open, visit, signIn, see, press, fill, field, choose, row, inspect } = person;
  await open(`/agents/${agent.id}`);
  await signIn(ADMIN_KEY);

  await press('Add a preset');
  await inspect('rule-presets', 'Own branches are free');
  await press('Add its rules', row('Triage is free'));
  await press('Add a rule');
  const rule = (place) => page.locator('.ordered > .list-row').nth(place);
  const when = (place) => rule(place).getByLabel('When');
  await when(2).fill('nobody');
  await rule(2).getByLabel('Because').fill('Comments are read first');
  await press('Move up', rule(2));

  // A fault is shown at its field, wherever the rule has moved, by a trial and by Save alike.
  for (const label of ['Try on recent calls', 'Save']) {
    await press(label);
    await see(/^When: /);
    assert.match(await rule(1).locator('.error').innerText(), /nobody/);
    assert.ok(await when(1).evaluate((element) => element === document.activeElement));
  }
  await inspect('rules', /^When: /);

  await when(1).fill("tool == 'github_comment_issue'");
  await press('Try on recent calls');
  await inspect('rule-trial', 'rule 1 allows: Triage');
  await press('Close');
  await press('Move down', rule(0));
  await press('Try on recent calls');
  await see('rule 1 asks: Comments are read first');
  await press('Close');
  assert.deepEqual(await stored(), []);

  await press('Save');
  await see('Saved.');
  const triage = (await api('GET', '/v1/rule-presets')).data.find(({ id }) => id === 'triage');
  assert.deepEqual(await stored(), [
    { when: "tool == 'github_comment_issue'", then: 'ask', reason: 'Comments are read first' },
    ...triage.rules,
  ]);
  await visit('/agents');
  await see('follows 3 rules, and otherwise asks before each write');

  await visit(`/approvals/${await ask('Later')}`);
  await see('Comments are read first');
  await call('close', 'github_close_issue', { number: 1 });
  await visit('/audit');
  await see('rule 2 allows: Triage');
  await visit(`/runs/${run.id}`);
  await person.unfold('github_close_issue');
  await see('Rule 2 allows: Triage');

  await visit('/notifiers');
  await press('New notifier');
  await choose('Kind', 'Signed webhook');
  await fill({ Name: 'reviewers', URL: `${address}/wrong` });
  await inspect('notifier-new', 'Left empty, one is made');
  await press('Create the notifier');
  await see('Copy the signing secret now');
  await press('Done');
  await ask('Undelivered');
  await inspect('notifiers', /Last failed .*500/);
  await see('Failing');

  await press('Edit');
  await fill({ 'New URL': `${address}/right` });
  await field('An approval is decided').uncheck();
  await press('Save');
  await see('last delivered');
  await see('3 events');
  assert.equal(await page.getByText('Failing').count(), 0);
  await press('Test');
  await see('It was delivered');
  assert.ok(!(await page.content()).includes(`${address}/right`));
});
receiver.closeAllConnections();
