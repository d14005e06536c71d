// A second approver, a second admin, a second tab and a session's end, each at the worst moment.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, cue, withConsole } from './browser.mjs';
import { adapters, create, working } from './fixtures.mjs';

const connectionId = process.argv[2];
const made = await adapters();
const { agent, ask } = await working(connectionId);
const mine = await create('keys', { role: 'admin', name: 'mine' });
const statusOf = async (id) => (await api('GET', `/v1/approvals/${id}`)).status;

await withConsole(async (person) => {
  const { page, open, visit, signIn, see, press, button, fill, field, row, follow, inspect } =
    person;
  await open('/usage');
  await signIn(mine.key);

  // A click that was aimed at Approve, just as someone else approves, takes nothing back.
  const raced = await ask('Raced');
  await visit(`/approvals/${raced}`);
  await button('Approve').hover();
  await create(`approvals/${raced}/approve`, {});
  await see('Take back');
  await page.mouse.down();
  await page.mouse.up();
  assert.equal(await statusOf(raced), 'approved');

  // A row that moves under the pointer takes no click at first.
  await visit('/keys');
  await page.evaluate(() => {
    const pressAtOnce = () => document.querySelector('.rows button').click();
    new MutationObserver(pressAtOnce).observe(document.querySelector('.rows').parentElement, {
      childList: true,
    });
  });
  const newcomer = await create('keys', { role: 'approver', name: 'newcomer' });
  await button('Disable', row('newcomer')).click({ trial: true });
  assert.ok((await api('GET', `/v1/keys/${newcomer.id}`)).enabled);

  // A screen that is drawn again keeps the text, the focus and the caret.
  await visit(`/approvals/${await ask('Slow')}`);
  await fill({ Reason: 'Not yet' });
  await page.keyboard.press('Home');
  await api('PATCH', '/v1/organization', { writesPaused: true });
  await see('Writes are paused');
  await page.keyboard.type('No. ');
  assert.equal(await field('Reason').inputValue(), 'No. Not yet');
  await api('PATCH', '/v1/organization', { writesPaused: false });

  // An older page that was emptied does not say that nothing waits.
  await ask('Newer');
  await visit('/approvals?limit=1');
  await follow('Older');
  await see('Newest');
  const [, older] = (await api('GET', '/v1/approvals?status=pending')).data;
  await create(`approvals/${older.id}/deny`, {});
  await see('This older page is empty');

  // In each editor, a conflict keeps both admins' changes.
  const server = made['tool-servers'];
  const editors = [
    { at: `/agents/${agent.id}`, path: `agents/${agent.id}`, theirs: { context: 'Theirs.' } },
    {
      at: `/connections/${connectionId}`,
      path: `github-connections/${connectionId}`,
      theirs: { access: { repositories: ['acme/app'], owners: [], account: false } },
    },
    {
      at: '/adapters',
      opens: server.name,
      path: `tool-servers/${server.id}`,
      theirs: { trusted: true },
    },
  ];
  for (const [index, { at, opens, path, theirs }] of editors.entries()) {
    await visit(at);
    if (opens) await press('Edit', row(opens));
    await fill({ Name: 'my-name' });
    await api('PATCH', `/v1/${path}`, { ...theirs, name: 'their-name' });
    await press('Save');
    await see('Someone else has changed this too, to: their-name');
    await inspect(`conflict-${index}`, 'Not saved, because this was changed elsewhere');
    await press('Save');
    await see(/^Saved/);
    const stored = await api('GET', `/v1/${path}`);
    assert.deepEqual(stored, { ...stored, ...theirs, name: 'my-name' });
  }

  // Enter sends a secret and adds nothing to it. Escape loses no new one, early or late.
  await press('Rotate', row(made.secrets.id));
  await fill({ 'New value': 'pasted-with-a-break\n' });
  const rotation = page.waitForRequest(/\/rotate$/);
  await page.keyboard.press('Enter');
  assert.deepEqual((await rotation).postDataJSON(), { value: 'pasted-with-a-break' });
  await person.closed();
  const escapeTwice = () => page.keyboard.press('Escape').then(() => page.keyboard.press('Escape'));
  await page.route('**/rotate-secret', (route) => escapeTwice().then(() => route.fallback()));
  await press('Rotate', row('environments'));
  await press('Rotate');
  await see('novo_sig_');
  await escapeTwice();

  // Nor does the session's end.
  const enable = (enabled) => api('PATCH', `/v1/keys/${mine.id}`, { enabled });
  await enable(false);
  await page.getByText('An admin or approver key').waitFor();
  await inspect('secret', 'novo_sig_');
  await press('Done');
  await enable(true);
  await signIn(mine.key);

  // Edits outlast Sync, a reload and the session's end, until they are discarded.
  await visit(`/connections/${connectionId}`);
  await fill({ Name: 'half-typed' });
  await press('Sync');
  await see('This shows your unsent edits');
  await page.reload();
  await see('This shows your unsent edits');
  await enable(false);
  await see('An admin or approver key');
  await enable(true);
  await signIn(mine.key);
  assert.equal(await field('Name').inputValue(), 'half-typed');
  await press('Discard them');
  assert.equal(await field('Name').inputValue(), 'my-name');

  // Disabling your own key asks first, and a second Enter does not answer.
  await visit('/keys');
  await button('Disable', row('This session')).press('Enter');
  await inspect('own-key', 'you are signed out at once');
  await page.keyboard.press('Enter');
  await person.closed();
  assert.ok((await api('GET', `/v1/keys/${mine.id}`)).enabled);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), 'Disable');

  // A tab that has heard nothing yet of a sign-in elsewhere acts on neither organization.
  const otherKey = await cue('another organization');
  await page.addInitScript(() =>
    addEventListener('storage', (event) => event.stopImmediatePropagation()),
  );
  await page.addInitScript(() => Object.defineProperty(document, 'hidden', { value: true }));
  await open('/agents');
  await button('Pause all writes').waitFor();
  const second = await person.newTab();
  await second.open('/agents');
  await second.press('Sign out');
  await second.signIn(otherKey);
  await press('Pause all writes');
  await see('Nothing was done');
  await inspect('other-organization', 'Another tab has signed in to globex');
  for (const key of [ADMIN_KEY, otherKey]) {
    assert.equal((await api('GET', '/v1/organization', undefined, key)).writesPaused, false);
  }
  await press('Continue in globex');
  await see('Four steps');

  // A tab that does hear of it follows at once.
  await press('Sign out');
  await second.see('An admin or approver key');
});
