// An approver works through a queue: by filter, many at once, by keyboard and with a wider scope.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, withConsole } from './browser.mjs';
import { create, working } from './fixtures.mjs';

const { agent, run, call, ask } = await working(process.argv[2]);
const other = await create('runs', { agentId: agent.id, onBehalfOf: 'maintainer' });
const askThere = async (body) => {
  const request = { id: body, name: 'github_comment_issue', input: { number: 1, body } };
  return (await create(`runs/${other.id}/tool-calls`, request)).approvalId;
};
const [first, elsewhere] = [await ask('First'), await askThere('Elsewhere')];
const [second, taken] = [await ask('Second'), await ask('Duplicate-a')];
const [duplicate, hidden] = [await ask('Duplicate-b'), await askThere('Hidden')];
const ana = await create('keys', { role: 'approver', name: 'Ana' });
const ben = await create('keys', { role: 'approver', name: 'Ben' });
const read = (id) => api('GET', `/v1/approvals/${id}`);
const statuses = (...ids) => Promise.all(ids.map(async (id) => (await read(id)).status));
const benDenies = (id) => api('POST', `/v1/approvals/${id}/deny`, {}, ben.key);

await withConsole(async (person) => {
  const { page, open, visit, signIn, see, press, button, fill, row, follow, inspect } = person;
  const { keyboard } = page;
  const reached = (id) => page.locator(`body:not(.loading) .decision[data-key=${id}]`).waitFor();
  // A headless browser has no desktop to show them on.
  await page.addInitScript(() => {
    window.told = [];
    window.Notification = class extends EventTarget {
      static permission = 'default';
      static requestPermission = async () => (this.permission = 'granted');
      constructor(title, { body }) {
        super();
        window.told.push(Object.assign(this, { title, body, close() {} }));
      }
    };
  });
  await open('/approvals');
  await signIn(ana.key);

  // Each piece of work is one group, in the order in which it was asked.
  await inspect('inbox', 'for maintainer');
  const groups = await page.locator('.group').all();
  const excerpts = await Promise.all(groups.map((it) => it.locator('.excerpt').allInnerTexts()));
  assert.deepEqual(excerpts, [
    ['First', 'Second', 'Duplicate-a', 'Duplicate-b'],
    ['Elsewhere', 'Hidden'],
  ]);

  // What the filter hides is not decided, and neither is what someone else decided first.
  await row('Hidden').getByRole('checkbox').check();
  await fill({ 'Filter approvals': 'duplicate' });
  await see('The filter hides 4 requests');
  await page.getByLabel('Select all of this work').check();
  await see('2 selected');
  await press('Approve selected');
  await inspect('inbox-batch', 'Approve 2 requests?');
  await benDenies(taken);
  await press('Approve these');
  await see('already denied, by Ben');
  assert.deepEqual(await statuses(taken, duplicate, hidden), ['denied', 'approved', 'pending']);
  await fill({ 'Filter approvals': '' });

  // No single key decides, in the inbox or on an approval's page.
  const strayKeys = async () => {
    for (const key of ['a', 'y', 'Enter', ' ', 'd', 'Enter', ' ']) await keyboard.press(key);
  };
  await page.locator('h1').focus();
  await strayKeys();
  await row('First').getByRole('checkbox').click({ trial: true });
  for (const key of 'jjkx') await keyboard.press(key);
  assert.ok(await row('First').getByRole('checkbox').isChecked());
  await keyboard.press('Enter');
  await reached(first);
  await keyboard.press('j');
  await reached(second);
  await strayKeys();
  await page.getByRole('radio').last().press('Enter');
  assert.deepEqual(await statuses(first, second), ['pending', 'pending']);

  // A wider scope answers the thread's other call, lets a new one pass, and can be withdrawn.
  await see('It crashes');
  await page.getByRole('link', { name: /acme\/app\/issues\/1$/ }).waitFor();
  await page.getByRole('radio', { name: /^Triage.*any issue in acme\/app/ }).check();
  await inspect('approval-scopes', 'Lets this call through, once.');
  await press('Approve');
  await see('Its standing approval');
  assert.deepEqual(await statuses(first, elsewhere), ['approved', 'pending']);
  const covered = await call('covered', 'github_comment_issue', { number: 1, body: 'Covered' });
  assert.equal(covered.status, 'completed');

  // The second approver is told who was first, and overrules nobody.
  await keyboard.press('j');
  await reached(elsewhere);
  await page.route('**/approve', async (route) => {
    await benDenies(elsewhere);
    assert.equal(route.request().postDataJSON().expectedStatus, 'pending');
    await route.continue();
  });
  await press('Approve');
  await see('It was already denied, by Ben. Your decision changed nothing.');
  assert.equal((await read(elsewhere)).decision.byName, 'Ben');

  await visit('/approvals');
  await press('Notify me');
  await button('Stop notifying me').waitFor();
  await follow('Standing');
  await inspect('standing', 'approved by Ana');
  await press('Withdraw');
  await press('Withdraw');
  await see('None is in force');

  // The call that asks again is news, and what was waiting before is not.
  await visit(`/approvals/${hidden}`);
  const again = await ask('Again');
  await page.waitForFunction(() => window.told.length > 1);
  const [, news] = await page.evaluate(() => window.told.map(({ title, body }) => [title, body]));
  assert.deepEqual(news, ['1 new approval', `fixer: ${(await read(again)).summary}`]);
  await page.evaluate(() => window.told[1].dispatchEvent(new Event('click')));
  await reached(again);

  await press('Sign out');
  await signIn(ADMIN_KEY);
  await visit('/audit');
  await see(/under standing approval .*, by Ana/);
  await visit(`/runs/${run.id}`);
  await page.locator('summary', { hasText: 'Completed' }).click();
  await see(/Under standing approval .*, by Ana/);
});
