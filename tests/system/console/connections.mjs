// A connection through what can befall it on GitHub, and a link that an owner finishes.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, cue, withConsole } from './browser.mjs';
import { failBothWays } from './failures.mjs';
import { create } from './fixtures.mjs';

const id = process.argv[2];
const read = () => api('GET', `/v1/github-connections/${id}`);
await create('agents', {
  name: 'reader',
  workspace: { type: 'local' },
  capabilities: { github: { connectionId: id } },
});

await withConsole(
  async ({ page, open, visit, signIn, see, press, fill, follow, row, closed, inspect, newTab }) => {
    const box = (name) => page.getByRole('checkbox', { name });
    const expectNotReady = async (state) => {
      await see(state);
      await press('Test');
      await page.locator('dialog .notice.bad').waitFor();
      await press('Close');
      await press('Sync');
      await see('Agents cannot use it');
      assert.equal(await page.getByText(/^(Ready|Synced with GitHub\.)$/).count(), 0);
      await press('Dismiss');
    };

    // The page does not wait for GitHub, and a renamed repository stays ticked.
    await cue('rename acme/other');
    await cue('fall silent');
    await open(`/connections/${id}`);
    await signIn(ADMIN_KEY);
    await inspect('connection-waiting', 'Asking GitHub which repositories');
    assert.ok(await box('acme/app').isChecked());
    await fill({ Name: 'typed-meanwhile' });
    await cue('answer');
    assert.ok(await box('acme/renamed').isChecked());
    assert.equal(await box(/^acme/).count(), 2);

    await box('acme/renamed').uncheck();
    await press('Save');
    await see(/^Lost acme\/(other|renamed)$/);
    await see('reader');
    await press('Close');
    const saved = await read();
    assert.deepEqual([saved.name, saved.access.repositories], ['typed-meanwhile', ['acme/app']]);

    await press('Switch off');
    await row('reader').getByText('Lost acme/app').waitFor();
    await press('Close');
    await expectNotReady('Switched off');
    await press('Switch on');
    await see(/^Ready$/);

    await cue('suspend');
    await page.reload();
    await inspect('connection-suspended', 'Suspended on GitHub');
    await expectNotReady('Suspended on GitHub');
    await cue('unsuspend');
    await press('Sync');
    await see('Synced with GitHub');

    await cue('revoke the authorization');
    await page.reload();
    await inspect('connection-lapsed', 'Repair to add it');

    // A link for an owner is not ended by a later attempt without a question.
    await follow('Connections');
    await press('Connect GitHub');
    await fill({ Name: 'for-owner' });
    await inspect('connect', 'send a link to an owner');
    await press('Get a link for an owner');
    await inspect('owner-link', 'works only on the machine that runs the gateway');
    const link = await page.locator('dialog pre').innerText();
    await press('Done');
    await row('for-owner')
      .getByText(/Not installed yet|Waiting for an owner/)
      .waitFor();
    await follow('for-owner');
    await press('Repair');
    await press('Install on GitHub');
    await inspect('open-link', 'If you sent it to someone, it will fail');
    await failBothWays(
      page,
      page.getByRole('button', { name: 'End it and go on' }),
      'POST /authorize',
    );
    await press('Close');
    await closed();

    const owner = await newTab();
    await owner.page.goto(link);
    await owner.fill({ Person: 'owner', Account: 'acme' });
    await owner.press('Confirm');
    await owner.page.getByRole('button', { name: /^Connect/ }).dblclick();
    await owner.see(/is connected/i);
    await see(/^Ready$/);
    await see('Owners of new repositories');

    await visit(`/connections/${id}`);
    await press('Delete');
    await press('Delete');
    await inspect('connection-in-use', /reader/);
  },
);
