// Calls that ended badly or late are shown as they ended, and the audit trail finds them.

import assert from 'node:assert/strict';
import { text as readAll } from 'node:stream/consumers';
import { ADMIN_KEY, api, cue, withConsole } from './browser.mjs';
import { create, working } from './fixtures.mjs';

const { agent, key, run, call, approved } = await working(process.argv[2], 'managed');
const comment = ['comment', 'github_comment_issue', { number: 1, body: 'On it.' }];
const sent = await approved(...comment);
await call(...comment);
const refused = await approved('refused', 'github_create_issue', { title: 'Refused' });
const lost = await approved('lost', 'github_create_issue', { title: 'Lost' });
await call('fails', 'shell', { command: 'exit 1' });
const approver = await create('keys', { role: 'approver', name: 'on-call' });

await withConsole(async ({ page, open, visit, signIn, see, press, fill, field, row, inspect }) => {
  const badgeIn = (subject, words) =>
    row(subject).getByText(words, { exact: true }).first().waitFor();
  const expectSent = async ({ approvalId }, words) => {
    await visit(`/approvals/${approvalId}`);
    assert.equal(await page.locator('dt:text-is("Sent") + dd .badge').innerText(), words);
  };
  await open('/approvals');
  await signIn(approver.key);
  await expectSent(sent, 'Yes');
  await expectSent(lost, 'Outcome unknown');
  await expectSent(refused, 'It failed');
  await inspect('approval-failed', 'It failed');
  await press('Sign out');
  await signIn(ADMIN_KEY);

  await visit(`/runs/${run.id}`);
  await badgeIn('exit 1', 'Exited with 1');
  await badgeIn('Lost', 'Outcome unknown');
  await create(`actions/${lost.actionId}/reconcile`, {});
  await badgeIn('Lost', 'Completed');

  const cutOff = assert.rejects(call('hangs', 'shell', { command: 'sleep 600' }));
  await badgeIn('sleep 600', 'Running');
  await cue('crash');
  await cutOff;
  await row('sleep 600')
    .getByText(/^(No answer|Outcome unknown)$/)
    .waitFor();
  await inspect('run-outcomes', 'Exited with 1');

  await press('Cancel the run');
  await inspect('run-cancel', 'Whoever holds the key “laptop” can open a new one');
  await field('Also disable the key “laptop”').check();
  await press('Cancel the run');
  await see('Cancelled');
  assert.equal((await api('GET', `/v1/keys/${key.id}`)).enabled, false);

  await visit('/usage');
  assert.equal(await page.locator('dt:text-is("Writes") + dd').innerText(), '2');

  // A deleted agent keeps its name.
  await api('DELETE', `/v1/agents/${agent.id}`);
  await open('/audit');
  await badgeIn('shell', 'Exited with 1');
  await badgeIn('github_comment_issue', 'Replayed');
  await badgeIn('github_create_issue', 'Outcome not known at the time');
  await badgeIn('agent.delete', 'fixer');

  const day = (offset) => new Date(Date.now() + offset * 86_400_000).toLocaleDateString('sv');
  const { url } = await api('GET', `/v1/actions/${sent.actionId}`);
  await fill({ 'Page on GitHub': url.split('#')[0], 'First day': day(-1), 'Last day': day(0) });
  await press('Filter');
  await row('agent.delete').waitFor({ state: 'detached' });
  await inspect('audit-search', 'github_comment_issue');
  const shown = await page.locator('.rows > li').count();
  for (const [label, headings] of [
    ['Export CSV', 1],
    ['Export JSON Lines', 0],
  ]) {
    const download = page.waitForEvent('download');
    await press(label);
    const lines = (await readAll(await (await download).createReadStream())).trim().split('\n');
    assert.equal(lines.length, shown + headings);
    assert.ok(lines.at(-1).includes(url));
  }
  await fill({ 'Last day': day(-1) });
  await press('Filter');
  await see('Nothing matches');

  await visit('/keys');
  assert.match(await row('laptop').innerText(), /created \w{3} \d+.*revoked \w{3} \d+/s);
});
