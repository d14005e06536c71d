// An approver decides writes, then an admin follows them through the run, journal and audit trail.

import assert from 'node:assert/strict';
import { ADMIN_KEY, api, withConsole } from './browser.mjs';

const github = { connectionId: process.argv[2], repositories: ['acme/app'] };
const secret = await api('POST', '/v1/secrets', { name: 'token', value: 'canary-value' });
const secrets = [{ env: 'TOKEN', secretId: secret.id }];
const context = await api('POST', '/v1/secret-contexts', { name: 'build', secrets });
const agent = await api('POST', '/v1/agents', {
  name: 'bug-fixer',
  workspace: { type: 'managed', secretContextIds: [context.id] },
  capabilities: { github },
});
const run = await api('POST', '/v1/runs', { agentId: agent.id, onBehalfOf: 'maintainer' });
const approver = await api('POST', '/v1/keys', { role: 'approver', name: 'on-call' });
const call = (id, name, input) => api('POST', `/v1/runs/${run.id}/tool-calls`, { id, name, input });

async function approved(...request) {
  await api('POST', `/v1/approvals/${(await call(...request)).approvalId}/approve`, {});
  return call(...request);
}

const branch = 'novo/backoff';
const body =
  'Fixed <img src=x onerror=alert(1)> in **one** go.\nSee \u202egnp.exe\u200b and \u{e0041}.';
const comment = ['comment', 'github_comment_issue', { number: 1, body }];
const waiting = await call(...comment);

await withConsole(
  async ({
    page,
    open,
    visit,
    signIn,
    see,
    press,
    fill,
    follow,
    unfold,
    choose,
    inspect,
    closed,
  }) => {
    await open(`/approvals/${waiting.approvalId}`);
    await inspect('sign-in', 'An agent has asked');
    assert.ok(!(await page.content()).includes('Fixed'));
    await signIn(approver.key);
    await inspect('approval-comment', 'This request holds invisible characters');
    assert.equal(
      await page.locator('main pre').textContent(),
      'Fixed <img src=x onerror=alert(1)> in **one** go.\nSee U+202Egnp.exeU+200B and U+E0041.',
    );
    await see('bug-fixer');
    assert.equal(await page.locator('main img').count(), 0);
    assert.equal(
      await page.getByRole('navigation', { name: 'Sections' }).getByRole('link').count(),
      1,
    );

    // By keyboard alone, Approve comes right after the reason.
    await fill({ Reason: 'Harmless' });
    await page.getByRole('button', { name: 'Approve' }).click({ trial: true });
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await see('Take back');
    assert.equal((await call(...comment)).status, 'completed');

    await follow('Approvals');
    await inspect('approvals-empty', 'Nothing is waiting');
    const close = ['close', 'github_close_issue', { number: 1 }];
    await call(...close);
    await follow(/^Close/);
    await fill({ Reason: 'Not yet' });
    await press('Deny');
    await see('by on-call');
    assert.match((await call(...close)).text, /Not yet/);

    await api('DELETE', `/v1/keys/${approver.id}`);
    await signIn(ADMIN_KEY);

    await approved('branch', 'github_create_branch', { branch });
    const path = 'src/retry.ts';
    const { sha } = (await call('read', 'github_get_file_content', { path })).output;
    const content =
      'export const LIMIT = 5;\n\nexport function delay(attempt: number) {\n  return 100 * 2 ** attempt;\n}\n';
    const write = [
      'write',
      'github_create_or_update_file',
      { branch, path, sha, content, message: 'Back off exponentially' },
    ];
    await open(`/approvals/${(await call(...write)).approvalId}`);
    await inspect('approval-diff', '+  return 100 * 2 ** attempt;');
    await approved(...write);

    const { headSha } = (await call('get', 'github_get_pull_request', { number: 2 })).output;
    const lenient = {
      ...github,
      extendedTools: true,
      git: { merge: { requiredChecks: ['build'], allowUnowned: true } },
    };
    await api('PATCH', `/v1/agents/${agent.id}`, { capabilities: { github: lenient } });
    const merge = await call('merge', 'github_merge_pull_request', { number: 2, headSha });
    await open(`/approvals/${merge.approvalId}`);
    await see(headSha);
    await page.locator('.diff .added').first().waitFor();
    await inspect('approval-merge', /^Fail\w+lint$/);

    const checkout = (await call('checkout', 'github_checkout', { ref: branch })).output.path;
    await call('edit', 'shell', {
      command: `set -e; cd ${checkout}; sed -i s/100/250/ ${path}
        git commit -qam 'Wait longer' -m 'The first retry came before the server had recovered.'
        echo "++ $TOKEN" > NOTES; printf '\\0' > chart.png; git add .; git commit -qm 'Note the limit'`,
    });
    await open(`/approvals/${(await call('push', 'github_push_branch', { branch })).approvalId}`);
    await see('chart.png: binary');
    await see('the push would publish it');
    assert.deepEqual(await page.locator('.diff :is(.removed, .added)').allTextContents(), [
      '-  return 100 * 2 ** attempt;',
      '+  return 250 * 2 ** attempt;',
      '+++ [redacted]**',
    ]);
    await inspect('approval-push', 'Note the limit');

    // Its lines are long, so that few of them fill more than one page.
    await call('move', 'shell', {
      command: `set -e; cd ${checkout}; git mv ${path} src/backoff.ts
        seq -f '%0500g' 2200 > table.txt; echo 'The last line' >> table.txt
        git add .; git commit -qm 'Add a table'`,
    });
    await visit(`/approvals/${(await call('long', 'github_push_branch', { branch })).approvalId}`);
    await see(`Renamed${path} → src/backoff.ts`);
    assert.equal(await page.getByText(/Whole diff bytes|The last line/).count(), 0);
    await press('Read the whole diff');
    await press('Read on');
    await see('That is the end of the diff');
    const added = await page.locator('.diff .added').allTextContents();
    assert.equal(added.filter((line) => line.length === 501).length, 2200);
    assert.equal(added.at(-1), '+The last line');

    const pull = await call('pull', 'github_create_pull_request', { branch, title: 'Back off' });
    await visit(`/approvals/${pull.approvalId}`);
    await see('Back off exponentially');
    await inspect('approval-pull', '1 file');
    await call('take', 'github_take_branch', { branch: 'timeouts' });
    await follow('Approvals');
    await see('Calls that agents may not send');
    await inspect('approvals', 'github_push_branch');

    // A merge, a takeover and pushes that would publish a secret are never approved among many.
    await page.getByLabel('Select all of this work').check();
    await press('Approve selected');
    await see('This leaves out 4 requests that must be read first');
    assert.deepEqual(await page.locator('dialog .title').allInnerTexts(), [
      'Open a pull request into main in acme/app',
    ]);
    await press('Close');

    await follow('Runs');
    await see("Each stretch of an agent's work");
    await inspect('runs', 'for maintainer');
    await follow('bug-fixer');
    await unfold('github_get_file_content');
    await approved('issue', 'github_create_issue', { title: 'Add jitter' });
    await see('Add jitter');
    await inspect('run', 'Outcome unknown');

    await follow('Journal');
    await inspect('journal', 'Reconcile');
    await follow('github_create_issue');
    await inspect('action', 'may or may not have happened');
    await press('Reconcile');
    await see('Happened');

    await follow('Audit');
    await inspect('audit', 'decided by');
    await choose('Kind', 'Configuration');
    await press('Filter');
    await see('console.sign_in');
    await follow('Usage');
    await inspect('usage', 'github_comment_issue');

    await follow('Keys');
    await inspect('keys', 'Revoked');
    await press('New key');
    await choose('Role', 'Approver: decides approvals');
    await press('Create the key');
    await inspect('key', 'novo_approver_');
    await press('Done');
    await closed();
    await press('Sign out');
    await see('An admin or approver key');
  },
);
