// With more agents than one page of the API holds, screens name and offer them all, and list none.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, withConsole } from './browser.mjs';

const WORKERS = 1000;

const oldest = await api('POST', '/v1/agents', {
  name: 'veteran',
  workspace: { type: 'managed' },
  capabilities: { github: { connectionId: process.argv[2] } },
});
for (let made = 0; made < WORKERS; made += 20) {
  const create = (_, index) => api('POST', '/v1/agents', { name: `worker ${made + index}` });
  await Promise.all(Array.from({ length: 20 }, create));
}
await api('POST', '/v1/runs', { agentId: oldest.id });

await withConsole(async ({ page, open, signIn, see, press, fill, follow, choose, field }) => {
  const requests = [];
  page.on('request', (request) => requests.push(request));
  const sentTo = (path) => requests.filter((each) => new URL(each.url()).pathname.endsWith(path));

  await open('/runs');
  await signIn(ADMIN_KEY);
  await follow('veteran');
  await see('Run of veteran');
  assert.deepEqual(sentTo('/names')[0].postDataJSON(), { ids: [oldest.id] });

  await follow('veteran');
  await fill({ Name: 'elder' });
  await press('Save');
  await page.getByRole('heading', { name: 'elder' }).waitFor();
  await follow('Runs');
  await follow('elder');
  await see('Run of elder');

  // The trail is drawn while its picker still waits.
  let release;
  const held = new Promise((resolve) => (release = resolve));
  await page.route('**/names/agents', (route) => held.then(() => route.continue()));
  await follow('Audit');
  await see('agent.create');
  release();
  await choose('Agent', 'elder');
  await press('Filter');
  await page.waitForURL((url) => url.searchParams.get('agentId') === oldest.id);

  await follow('Keys');
  await press('New key');
  await see('Create the key');
  const workers = Array.from({ length: WORKERS }, (_, index) => `worker ${index}`);
  assert.deepEqual(await field('Agent').locator('option').allTextContents(), ['elder', ...workers]);
  await press('Close');
  assert.equal(sentTo('/v1/agents').length + sentTo('/v1/approvals').length, 0);

  await follow('Set up');
  await see('elder is enabled');
  await choose('Agent', 'worker 500');
  await press('Create a key');
  await see('Claude Code: run');
});
