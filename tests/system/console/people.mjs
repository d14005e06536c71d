// An admin who signed in with GitHub maps a group, and one of its people uses single sign-on.

import assert from 'node:assert/strict';
import { NOVO_URL, api, withConsole } from './browser.mjs';

await api('POST', '/v1/agents', { name: 'fixer' });

await withConsole(async ({ page, open, press, fill, see, field, choose, row, inspect, closed }) => {
  const confirmAs = async (name) => {
    await fill({ Person: name });
    await press('Confirm');
  };
  const signInAsAda = async () => {
    await press('Sign in with GitHub');
    await confirmAs('ada');
    await inspect('choose-organization', 'Choose an organization');
    await press('acme');
    await confirmAs('ada');
    await see('admin in acme');
  };

  await open('/people?show=groups');
  await inspect('sign-in-providers', 'Sign in with single sign-on');
  await press('Sign in with GitHub');
  await confirmAs('stranger');
  await inspect('sign-in-refused', 'Stranger has no access to this gateway');
  await signInAsAda();
  assert.equal(page.url(), `${NOVO_URL}/console/people?show=groups`);

  await press('Add a group');
  await fill({ Group: 'core' });
  await choose('Role', 'Approver: also decides approvals');
  await field('fixer').check();
  await press('Add the group');
  await closed();
  await inspect('groups', 'fixer');

  await open('/people');
  await press('Add a person');
  await inspect('person-new', 'Email address');
  await choose('Signs in with', 'GitHub');
  await fill({ 'GitHub login': 'misspelt' });
  await press('Add the person');
  await see('GitHub did not confirm this login');
  await press('Disable', row('@ada'));
  await press('Disable');
  await see('That would leave no admin');
  await page.keyboard.press('Escape');
  await press('Sign out');

  // A link that somebody else's sign-in made starts no session here.
  await open('/sign-in?state=sign-in.oidc.0&code=theirs');
  await see('This sign-in was started elsewhere');
  await press('Sign in with single sign-on');
  await confirmAs('nobody');
  await see('the provider did not let you in');

  await open(`/sign-in?returnTo=${encodeURIComponent('//127.0.0.1:1/elsewhere')}`);
  await press('Sign in with single sign-on');
  await confirmAs('kim');
  await see('approver in acme');
  assert.equal(page.url(), `${NOVO_URL}/console/approvals`);
  await open('/people');
  await see('There is no such page');
  await press('Sign out');

  await open('/sign-in?returnTo=/console/people');
  await signInAsAda();
  await inspect('people', 'Approver by group');
  await press('Edit', row('kim@example.com'));
  await inspect('person-edit', 'Their groups when they last signed in: core');
  await choose('Role', 'Admin: does everything');
  await press('Save');
  await see('Saved');
  const [kim] = (await api('GET', '/v1/people')).data;
  assert.deepEqual([kim.role, kim.agentIds, kim.access.agentIds.length], ['admin', [], 1]);
});
