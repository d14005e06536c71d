// A member sees their own work alone, and approves once an admin has named them.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, withConsole } from './browser.mjs';

const [agentId] = process.argv.slice(2);

await withConsole(async (person) => {
  const { page, open, press, fill, see, field, follow, button, inspect, closed } = person;
  const signInAsAda = async () => {
    await press('Sign in with GitHub');
    await fill({ Person: 'ada' });
    await press('Confirm');
    await see('member in acme');
  };

  await open('/approvals');
  await signInAsAda();
  await inspect('inbox-member', 'Not yours to approve');
  const menu = await page.locator('.menu a').allTextContents();
  assert.deepEqual(menu, ['Approvals1', 'Runs', 'Tokens']);
  assert.equal(await page.getByText('Words of kim').count(), 0);
  await follow('acme/app#1');
  await inspect('approval-member', 'an approver or an admin must approve this');
  assert.equal(await button('Approve').count(), 0);
  await press('Sign out');

  await open(`/agents/${agentId}`);
  await person.signIn(ADMIN_KEY);
  await field('ada').check();
  await press('Save');
  await see('Saved');
  await open('/approvals');
  await see('a key is nobody');
  await press('Sign out');

  await signInAsAda();
  await see('asked by kim');
  await page.getByRole('listitem').filter({ hasText: 'Words of kim' }).getByRole('link').click();
  await press('Approve');
  await see('by ada');

  await follow('Runs');
  await follow('fixer');
  await page.locator('.timeline summary').first().click();
  await inspect('run-member', 'Words of ada');
  await press('Cancel the run');
  await press('Cancel the run');
  await closed();
  await see('Cancelled');
  const { data } = await api('GET', '/v1/runs');
  assert.deepEqual(
    data.map(({ personName, status }) => `${personName} ${status}`),
    ['kim running', 'ada cancelled'],
  );

  await press('Sign out');
  await api('DELETE', `/v1/people/${data[1].personId}`);
  await open(`/agents/${agentId}`);
  await person.signIn(ADMIN_KEY);
  assert.ok(await field('Someone who has been deleted').isChecked());
});
