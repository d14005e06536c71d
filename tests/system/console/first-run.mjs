// From the operator's link to a write that was approved, with the configuration that was shown.

import assert from 'node:assert/strict';
import { NOVO_URL, api, withConsole } from './browser.mjs';
import { failBothWays } from './failures.mjs';

await withConsole(
  async ({ page, fill, press, see, follow, choose, field, button, inspect, closed }) => {
    const persevere = async (label, sends) => {
      await failBothWays(page, button(label), sends);
      await button(label).dblclick();
    };
    const confirmOnGithub = async () => {
      await fill({ Person: 'owner', Account: 'acme' });
      await press('Confirm');
    };
    await page.goto(process.argv[2]);
    await inspect('link', 'Welcome to Novo');
    await fill({ Organization: 'acme' });
    await persevere('Sign in', 'POST /session/link');

    await fill({ 'GitHub organization': 'acme' });
    assert.equal(page.url(), `${NOVO_URL}/console/setup`);
    await inspect('setup-app', 'Create the App on GitHub');
    const posted = page.waitForRequest(/\/organizations\/acme\/settings\/apps\/new/);
    await persevere('Create the App on GitHub', 'POST /manifest');
    const manifest = JSON.parse((await posted).postDataJSON().manifest);
    assert.equal(manifest.hook_attributes, undefined, 'GitHub refuses a hook on a laptop');
    await confirmOnGithub();
    await see('GitHub is unavailable');
    await page.reload();

    await inspect('setup-connect', 'Install on GitHub');
    await failBothWays(page, button('It is installed already'), 'POST /authorize');
    await persevere('Install on GitHub', 'POST /authorize');
    await confirmOnGithub();
    await see('“github” is connected. You are the first admin, as owner');
    const [first, ...others] = (await api('GET', '/v1/people')).data;
    assert.deepEqual([first.account.login, first.role, others], ['owner', 'admin', []]);

    await choose('Repositories', 'Only some');
    await field('acme/app').check();
    await inspect('setup-agent', 'grants 2 repositories');
    await persevere('Create the agent', 'POST /agents');

    await press('Create a key');
    const [agent, ...twins] = (await api('GET', '/v1/agents')).data;
    assert.deepEqual(twins, []);
    assert.deepEqual((await api('GET', `/v1/people/${first.id}`)).agentIds, [agent.id]);
    assert.equal((await api('GET', '/v1/github-connections')).data.length, 1);
    assert.deepEqual(agent.workspace, { type: 'local' });
    assert.equal(agent.capabilities.github.extendedTools, true);
    await inspect('setup-client', 'Claude Code: run');
    const [exec, claude, cursor, codex] = await page.locator('pre').allTextContents();
    const { url, headers } = JSON.parse(cursor).mcpServers.novo;
    assert.equal(url, `${NOVO_URL}/mcp`);
    const key = headers.Authorization.split(' ')[1];
    assert.equal(exec, `NOVO_URL='${NOVO_URL}' NOVO_API_KEY=${key} novo exec -- claude`);
    for (const text of [claude, codex])
      assert.ok(text.includes(url) && text.includes(headers.Authorization));

    const params = { name: 'github_comment_issue', arguments: { number: 1, body: 'On it.' } };
    const message = { jsonrpc: '2.0', id: 1, method: 'tools/call', params };
    const call = async () =>
      (await api('POST', '/mcp', message, headers.Authorization.split(' ')[1])).result;
    await press('Done');
    const waiting = await call();
    await page.goto(waiting.content[0].text.match(/http\S+\/approvals\/\w+/)[0]);
    await press('Approve');
    await see('Take back');
    assert.ok(!(await call()).isError);

    await follow('Connections');
    await inspect('connections', '2 repositories');
    await follow('github');
    await inspect('connection', 'Owners of new repositories');
    await field('acme/other').uncheck();
    await press('Save');
    await see('Saved');
    await press('Sync');
    await see('Synced with GitHub');
    assert.deepEqual((await api('GET', '/v1/github-connections')).data[0].access.repositories, [
      'acme/app',
    ]);
    await press('Test');
    await inspect('connection-test', 'Every check passed');
    await page.keyboard.press('Escape');
    await closed();
    await press('Repair');
    await inspect('connection-repair', 'send a link to an owner');
    await persevere('Continue on GitHub', 'POST /authorize');
    await confirmOnGithub();
    await see('acme/app');
    await button('Connect').dblclick();
    await see('“github” is connected');

    await follow('Set up');
    await press('Replace');
    await failBothWays(page, button('Create a new App on GitHub'), 'POST /manifest');
  },
);
