// Every button that sends something is pressed three ways: by keyboard alone while the gateway
// refuses, by a click while the network is cut, and by a double click while all is well. What was
// typed must survive both failures, and leaving the screen.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, withConsole } from './browser.mjs';
import { failBothWays, isRequest, pressByKeyboard } from './failures.mjs';
import { NOWHERE, SPEC, adapters, create, working } from './fixtures.mjs';

const connectionId = process.argv[2];
const made = await adapters();
const { agent, key, run, call, ask, approved } = await working(connectionId);
const [toApprove, toDeny] = [await ask('First'), await ask('Second')];
await ask('Third');
await ask('Fourth');
const wider = await call('wider', 'github_close_issue', { number: 1 });
await create(`approvals/${wider.approvalId}/approve`, { scope: 'tool' });
const unknown = await approved('lost', 'github_create_issue', { title: 'Lost' });
const threaded = await create('keys', { role: 'agent', agentId: agent.id, name: 'threaded' });
await create(`keys/${threaded.id}/thread`, {});
const spare = await create('github-connections/authorize', { name: 'spare' });
const connection = `/connections/${connectionId}`;

const SECRET = 'a-secret-of-our-own-choosing';
const SIGNED = { URL: NOWHERE, 'Signing secret': SECRET };
const REGISTRATIONS = {
  'Tool servers': { URL: NOWHERE },
  'HTTP connections': { 'Or the description itself': SPEC, 'Base URL': NOWHERE },
  'Approval hooks': SIGNED,
  Environments: SIGNED,
  'Result handlers': SIGNED,
  Secrets: { Value: SECRET },
  'Secret contexts': {},
};

/**
 * On the screen `at`, within a `row` or `section`: the row to `select`, the button that `opens` a
 * dialog, what to `type` and `choose`, the button to `press`, and the request that it `sends`.
 */
const CONTROLS = [
  {
    at: `/approvals/${toApprove}`,
    type: { Reason: 'Fine' },
    press: 'Approve',
    sends: 'POST /approve',
  },
  {
    at: `/approvals/${toApprove}`,
    opens: 'Take back',
    type: { Reason: 'Oh' },
    press: 'Take it back',
    sends: 'POST /deny',
  },
  { at: `/approvals/${toDeny}`, type: { Reason: 'No' }, press: 'Deny', sends: 'POST /deny' },
  {
    at: '/approvals',
    select: 'Third',
    opens: 'Approve selected',
    type: { Reason: 'Fine' },
    press: 'Approve these',
    sends: 'POST /decide',
  },
  {
    at: '/approvals',
    select: 'Fourth',
    opens: 'Deny selected',
    press: 'Deny these',
    sends: 'POST /decide',
  },
  { at: '/approvals?status=standing', opens: 'Withdraw', press: 'Withdraw', sends: 'DELETE ' },
  { at: '/actions', press: 'Reconcile', sends: 'POST /reconcile' },
  { at: `/actions/${unknown.actionId}`, press: 'Reconcile', sends: 'POST /reconcile' },
  {
    at: `/actions/${unknown.actionId}`,
    opens: 'Resolve by hand',
    choose: ['What you found', 'It happened'],
    type: { 'How you know': 'I looked' },
    press: 'Resolve',
    sends: 'POST /resolve',
  },
  {
    at: `/runs/${run.id}`,
    opens: 'Cancel the run',
    press: 'Cancel the run',
    sends: 'POST /cancel',
  },
  { at: '/agents', press: 'Pause all writes', sends: 'PATCH /organization' },
  { at: '/agents', press: 'Resume writes', sends: 'PATCH /organization' },
  { at: '/agents', row: 'fixer', press: 'Disable', sends: `PATCH /${agent.id}` },
  { at: '/agents', row: 'fixer', press: 'Enable', sends: `PATCH /${agent.id}` },
  { at: '/setup', press: 'Create a key', sends: 'POST /keys' },
  { at: '/agents/new', type: { Name: 'second' }, press: 'Create the agent', sends: 'POST /agents' },
  {
    at: `/agents/${agent.id}`,
    type: { Instructions: 'Be brief.' },
    press: 'Save',
    sends: `PATCH /${agent.id}`,
  },
  { at: `/agents/${agent.id}`, press: 'Try on recent calls', sends: 'POST /try-rules' },
  {
    at: `/agents/${agent.id}`,
    opens: 'Add to a client',
    type: { Name: 'desk' },
    press: 'Create the key',
    sends: 'POST /keys',
  },
  {
    at: '/keys',
    opens: 'New key',
    type: { Name: 'spare' },
    press: 'Create the key',
    sends: 'POST /keys',
  },
  {
    at: '/keys',
    row: 'threaded',
    opens: 'New thread',
    press: 'Start a new thread',
    sends: 'POST /thread',
  },
  { at: '/keys', row: 'laptop', opens: 'Expiry', press: 'Save', sends: `PATCH /${key.id}` },
  { at: '/keys', row: 'laptop', press: 'Disable', sends: `PATCH /${key.id}` },
  { at: '/keys', row: 'laptop', press: 'Enable', sends: `PATCH /${key.id}` },
  { at: '/keys', row: 'laptop', opens: 'Revoke', press: 'Revoke', sends: `DELETE /${key.id}` },
  { at: connection, type: { Name: 'renamed' }, press: 'Save', sends: `PATCH /${connectionId}` },
  { at: connection, press: 'Sync', sends: 'POST /sync' },
  { at: connection, press: 'Test', sends: 'POST /test' },
  { at: connection, press: 'Switch off', sends: `PATCH /${connectionId}` },
  { at: connection, press: 'Switch on', sends: `PATCH /${connectionId}` },
  { at: connection, opens: 'Repair', press: 'Get a link for an owner', sends: 'POST /authorize' },
  {
    at: '/connections',
    opens: 'Connect GitHub',
    type: { Name: 'third' },
    press: 'Get a link for an owner',
    sends: 'POST /authorize',
  },
  {
    at: `/connections/${spare.id}`,
    opens: 'Delete',
    press: 'Delete',
    sends: `DELETE /${spare.id}`,
  },
  ...Object.entries(REGISTRATIONS).map(([section, values], index) => ({
    at: '/adapters',
    section,
    opens: 'Register',
    type: { Name: `new-${index}`, ...values },
    press: 'Register',
    sends: 'POST ',
  })),
  { at: '/adapters', row: 'http-connections', press: 'Test', sends: 'POST /test' },
  {
    at: '/adapters',
    row: 'tool-servers',
    opens: 'Edit',
    type: { URL: `${NOWHERE}/2` },
    press: 'Save',
    sends: 'PATCH ',
  },
  {
    at: '/adapters',
    row: 'environments',
    opens: 'Rotate',
    press: 'Rotate',
    sends: 'POST /rotate-secret',
  },
  {
    at: '/adapters',
    row: made.secrets.id,
    opens: 'Rotate',
    type: { 'New value': SECRET },
    press: 'Rotate',
    sends: 'POST /rotate',
  },
  { at: '/adapters', row: 'result-handlers', opens: 'Delete', press: 'Delete', sends: 'DELETE ' },
  {
    at: '/notifiers',
    opens: 'New notifier',
    type: { Name: 'reviewers', URL: `${NOWHERE}/${SECRET}` },
    press: 'Create the notifier',
    sends: 'POST /notifiers',
  },
  { at: '/notifiers', press: 'Switch off', sends: 'PATCH ' },
  { at: '/notifiers', press: 'Test', sends: 'POST /test' },
  { at: '/notifiers', opens: 'Edit', type: { Name: 'all' }, press: 'Save', sends: 'PATCH ' },
  { at: '/notifiers', opens: 'Delete', press: 'Delete', sends: 'DELETE ' },
  {
    at: '/people',
    opens: 'Add a person',
    type: { 'GitHub login': 'owner' },
    press: 'Add the person',
    sends: 'POST /people',
  },
  { at: '/people', opens: 'Edit', type: { Name: 'Lead' }, press: 'Save', sends: 'PATCH ' },
  { at: '/people', opens: 'Disable', press: 'Disable', sends: 'PATCH ' },
  { at: '/people', press: 'Enable', sends: 'PATCH ' },
  { at: '/people', opens: 'Delete', press: 'Delete', sends: 'DELETE ' },
  {
    at: '/people?show=groups',
    opens: 'Add a group',
    type: { Group: 'core' },
    press: 'Add the group',
    sends: 'POST /group-mappings',
  },
  {
    at: '/people?show=groups',
    opens: 'Edit',
    choose: ['Role', 'Admin: does everything'],
    press: 'Save',
    sends: 'PATCH ',
  },
  { at: '/people?show=groups', opens: 'Delete', press: 'Delete', sends: 'DELETE ' },
  { at: '/audit', press: 'Export CSV', sends: 'GET /export/csv' },
  { at: '/audit', press: 'Export JSON Lines', sends: 'GET /export' },
  { at: `/agents/${agent.id}`, opens: 'Delete', press: 'Delete', sends: `DELETE /${agent.id}` },
  { at: '/usage', press: 'Sign out', sends: 'DELETE /session' },
  { type: { Key: ADMIN_KEY }, press: 'Sign in', sends: 'POST /session' },
];

/** Buttons that send nothing, or that leave for GitHub, which the first run covers. */
const OTHERS =
  /^(Skip to content|Close|Dismiss|Discard them|New agent|Connect a client|Next waiting|Notify me|Filter|Remove|(Add|Attach) an? .*|.* on GitHub|Sign in with GitHub|It is installed already)$/;

await withConsole(async (person) => {
  const { page, open, visit, signIn, button, row, field, fill, choose } = person;
  const named = new Set(CONTROLS.flatMap(({ opens, press }) => [opens, press]));

  async function exercise({ at, opens, type = {}, press, sends, ...control }) {
    const section =
      control.section && page.getByRole('region', { name: control.section, exact: true });
    const within = section ?? (control.row && row(control.row));
    const target = opens ? button(press) : button(press, within);
    const arrive = async () => {
      if (at) await visit(at);
      // GitHub's answer moves the buttons, and one that has just moved takes no press.
      await page.getByText('Asking GitHub').waitFor({ state: 'detached' });
      if (control.select) await row(control.select).getByRole('checkbox').check();
      if (opens) await pressByKeyboard(button(opens, within));
    };
    const expectTyped = async () => {
      for (const [label, text] of Object.entries(type))
        assert.equal(await field(label).inputValue(), text);
    };
    // A test's result opens in a dialog of its own.
    const dismissResult = () => press === 'Test' && page.keyboard.press('Escape');
    await arrive();
    if (control.choose) await choose(...control.choose);
    await fill(type);
    await target.waitFor();
    const labels = await page.locator('button').allTextContents();
    assert.deepEqual(
      labels.filter((label) => !named.has(label) && !OTHERS.test(label)),
      [],
      'untested buttons',
    );

    await failBothWays(page, target, sends, dismissResult);
    await expectTyped();
    if (at && Object.keys(type).length) {
      const stored = await page.evaluate(() => JSON.stringify([sessionStorage, localStorage]));
      assert.ok(!stored.includes(SECRET));
      await visit('/nowhere');
      await arrive();
      await expectTyped();
    }

    const changes = [];
    const note = (request) => {
      const isChange = request.method() !== 'GET' && request.url().includes('/api/');
      if (isChange || isRequest(request, sends)) changes.push(request.url());
    };
    page.on('request', note);
    const answered = page.waitForResponse((response) => isRequest(response.request(), sends));
    await target.click();
    await answered;
    await page.locator('[aria-busy]').waitFor({ state: 'detached' });
    // The second click comes late, when something else may be under the pointer.
    const dialogs = await page.locator('dialog[open]').count();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    assert.deepEqual(await page.locator('.failure, .toast.bad').allTextContents(), []);
    assert.equal(await page.locator('dialog[open]').count(), dialogs);
    if (dialogs) await page.locator('dialog[open] .close').click();
    page.off('request', note);
    assert.equal(changes.length, 1, changes.join());
  }

  await open('/usage');
  await signIn(ADMIN_KEY);
  for (const control of CONTROLS) {
    await exercise(control).catch((error) => {
      throw new Error(JSON.stringify(control), { cause: error });
    });
  }

  // Two presses before the first is answered make one agent, too.
  await visit('/agents/new');
  await fill({ Name: 'twin' });
  await button('Create the agent').evaluate((element) => [element.click(), element.click()]);
  await button('Add to a client').waitFor();
  const { data } = await api('GET', '/v1/agents');
  assert.deepEqual(
    data.map(({ name }) => name),
    ['twin', 'second'],
  );
});
