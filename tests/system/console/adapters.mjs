// Registers each of the seven resources, manages them, and attaches them in the agent editor.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, withConsole } from './browser.mjs';
import { NOWHERE as URL, SPEC } from './fixtures.mjs';

const only = async (path) => (await api('GET', `/v1/${path}`)).data[0];

await withConsole(
  async ({
    page,
    open,
    signIn,
    see,
    press,
    fill,
    field,
    choose,
    unfold,
    follow,
    inspect,
    closed,
  }) => {
    const section = (name) => page.getByRole('region', { name, exact: true });
    const register = async (title, values, more) => {
      await press('Register', section(title));
      await fill(values);
      await more?.();
      await press('Register');
      await section(title).getByText(values.Name, { exact: true }).waitFor();
    };
    const dismiss = async (text, label = 'Close') => {
      await see(text);
      await press(label);
      await closed();
    };
    await open('/adapters');
    await signIn(ADMIN_KEY);

    await register('Secrets', { Name: 'notes-token', Value: 'first-value' });
    const secretId = (await only('secrets')).id;

    await register('Secret contexts', { Name: 'registry' }, async () => {
      await press('Add a variable');
      await fill({ Variable: '1st' });
      await press('Register');
      await inspect('adapter-refused', 'no digit first');
      await fill({ Variable: 'NPM_TOKEN' });
    });
    assert.deepEqual((await only('secret-contexts')).secrets, [{ env: 'NPM_TOKEN', secretId }]);

    await register('Tool servers', { Name: 'search', URL }, async () => {
      await choose('Authentication', 'Bearer token');
      await unfold('Advanced');
      await fill({ 'Allowed tools': 'find\nfetch', 'Required skill': 'searching' });
      await field('Trusted').check();
      await field('Defer schemas').check();
      await inspect('adapter-register', 'Required skill');
    });
    const gates = {
      allowedTools: ['find', 'fetch'],
      requiredSkill: 'searching',
      trusted: true,
      deferSchemas: true,
    };
    const server = await only('tool-servers');
    assert.deepEqual(server, { ...server, ...gates, auth: { type: 'bearer', secretId } });

    await register(
      'HTTP connections',
      { Name: 'notes', 'Or the description itself': SPEC, 'Base URL': URL },
      async () => {
        await choose('Authentication', 'A header of its own');
        await fill({ Header: 'X-Api-Key' });
        await unfold('Advanced');
        await fill({ 'Allowed operations': 'list' });
      },
    );
    await press('Test', section('HTTP connections'));
    await inspect('adapter-test', 'api__notes__list');
    await dismiss('Agents would get 1 tool.');

    await press('Edit', section('HTTP connections'));
    await choose('Authentication', 'Several at once');
    await press('Add a credential');
    await choose('Sent as', 'OAuth client credentials');
    await fill({ 'Token endpoint': URL, 'Client id': 'notes', Scopes: 'read' });
    await press('Save');
    await closed();
    const [client] = (await only('http-connections')).auth.credentials;
    assert.deepEqual(client, { ...client, clientId: 'notes', scopes: ['read'], secretId });

    await register('Approval hooks', { Name: 'policy', URL }, async () => {
      await unfold('Advanced');
      await choose('If the hook fails', 'Ask a person');
    });
    await dismiss('novo_sig_', 'Done');
    assert.equal((await only('tool-approval-hooks')).onHookError, 'pause');
    await register('Environments', {
      Name: 'staging',
      URL,
      'Signing secret': 'a-secret-of-our-own-choosing',
    });
    await register('Result handlers', { Name: 'archive', URL });
    await dismiss('novo_sig_', 'Done');

    await press('Rotate', section('Environments'));
    await press('Rotate');
    await dismiss('novo_sig_', 'Done');
    await press('Rotate', section('Secrets'));
    await fill({ 'New value': 'second-value' });
    await press('Rotate');
    await closed();
    assert.equal((await only('secrets')).configVersion, 2);

    // Editing keeps what the form does not show, and an empty list does not turn into "all".
    await api('PATCH', `/v1/tool-servers/${server.id}`, {
      timeoutMs: 500,
      allowedTools: [],
      requiredSkill: null,
    });
    await page.reload();
    await press('Edit', section('Tool servers'));
    await choose('Authentication', 'None');
    await unfold('Advanced');
    await field('Enabled').uncheck();
    await press('Save');
    await inspect('adapters', 'Disabled');
    const edited = await only('tool-servers');
    assert.deepEqual(edited, {
      ...edited,
      timeoutMs: 500,
      allowedTools: [],
      auth: null,
      enabled: false,
    });

    await press('Test', section('Tool servers'));
    assert.match(await page.locator('dialog .notice.bad').innerText(), /disabled/);
    await press('Close');

    await press('Delete', section('Secrets'));
    await press('Delete');
    await dismiss('in use');
    await press('Delete', section('Environments'));
    await press('Delete');
    await closed();
    assert.equal(await only('environments'), undefined);

    await follow('Agents');
    await press('New agent');
    await inspect('agent-new', 'github_merge_pull_request');
    await fill({ Name: 'triager' });
    await choose('Tools', 'Only some');
    await fill({ 'Allowed tools': 'github_get_issue\ngithub_comment_issue' });
    await see('GitHub writes (1)');
    await see('Workspace (6)');
    await choose('Network', 'Hosts that I name');
    await fill({ Hosts: 'registry.example.com' });
    await field('registry').check();
    await press('Attach an HTTP connection');
    await choose('Who decides approvals', 'policy');
    await choose('Result handler', 'archive');
    await see('export_artifact');
    await see(/^api__/);
    await press('Create the agent');
    await see('Add to a client');
    const created = await only('agents');
    assert.deepEqual(created.workspace.network, { allow: ['registry.example.com'] });
    assert.equal(created.capabilities.http[0].connectionId, (await only('http-connections')).id);
    assert.equal(created.approvals.hookId, (await only('tool-approval-hooks')).id);

    // Saving an edit changes nothing else, not even what only the API can set.
    const git = { protectedPaths: [], merge: { requiredChecks: [], methods: ['rebase', 'merge'] } };
    const capabilities = {
      github: { ...created.capabilities.github, git, gatedTools: ['github_comment_issue'] },
    };
    const before = await api('PATCH', `/v1/agents/${created.id}`, {
      capabilities,
      metadata: { team: 'core' },
    });
    await page.reload();
    await unfold('Branches, paths and merging');
    await unfold('Skills and limits');
    await inspect('agent', 'GitHub writes (1)');
    await press('Save');
    await see('There is nothing to save');
    assert.deepEqual(await only('agents'), before);
    await fill({ 'Branch prefix': 'bot/' });
    await press('Save');
    await see('Saved');
    before.capabilities.github.git.branchPrefix = 'bot/';
    const after = await only('agents');
    assert.deepEqual(after, {
      ...before,
      configVersion: before.configVersion + 1,
      updatedAt: after.updatedAt,
    });

    await follow('Agents');
    await press('Pause all writes');
    await inspect('agents', 'Writes are paused');
  },
);
