// From an issue to a merged pull request, by each route. A job checks what its model is shown.

import assert from 'node:assert/strict';

const BRANCH = 'novo/fix-greeting';
const RULES = 5000;
/** Past the minute after which Claude Code gives up on a silent call. */
const SLOW_SECONDS = 65;

/** @param {import('./model.mjs').Model} model */
export async function byMcp({ prompt, tool }) {
  assert.match(prompt, /Novo is a gateway to GitHub[^\\]* acme\/app/);
  assert.doesNotMatch(prompt, /Rule 1\./);

  let instructions = await tool('get_instructions', {});
  for (let part = instructions, next; (next = /read_more and cursor "(.+)"/.exec(part));) {
    instructions += part = await tool('read_more', { cursor: next[1] });
  }
  assert.equal(instructions.match(/Rule \d+\./g)?.length, RULES, instructions.slice(0, 500));

  assert.match(await tool('github_get_issue', { number: 1 }), /It should say Hello/);
  assert.match(await tool('github_checkout', { branch: BRANCH }), /Checked out acme\/app/);
  const page = await tool('read_file', { path: 'app/AGENTS.md' });
  const rules = page.match(/^Rule \d+\.$/gm) ?? [];
  assert.equal(rules.at(-1), `Rule ${rules.length}.`, 'the page has lost its middle');
  assert.match(page, /Read on with cursor/);

  await tool('edit_file', { path: 'app/greet.sh', oldText: 'Helo', newText: 'Hello' });
  const slowTest = `sleep ${SLOW_SECONDS}; echo >> runs; echo "$(app/greet.sh), run $(wc -l < runs)"`;
  assert.match(await tool('shell', { command: slowTest }), /Hello, run 1/);
  const commit = "cd app && git commit -qam 'Fix the greeting' && git rev-parse HEAD";
  const [headSha] = /\b[0-9a-f]{40}\b/.exec(await tool('shell', { command: commit })) ?? [];

  /** @type {typeof tool} */
  const approved = async (name, input) => {
    assert.match(await tool(name, input), /awaiting_approval/);
    return tool('wait_for_approval', {});
  };
  assert.match(await tool('github_push_branch', { branch: 'main' }), /branch_not_allowed/);
  await approved('github_push_branch', { branch: BRANCH });
  const pull = { branch: BRANCH, title: 'Fix the greeting', body: 'Fixes #1.' };
  assert.match(await approved('github_upsert_pull_request', pull), /pull\/2/);
  await approved('github_merge_pull_request', { number: 2, headSha });
}

/** @param {import('./model.mjs').Model} model */
export async function byGh({ shell }) {
  assert.match(await shell('gh issue view 1'), /It should say Hello/);
  assert.match(await shell(`git switch --create ${BRANCH}`), /Switched to a new branch/);
  await shell("sed -i 's/Helo/Hello/' greet.sh");
  assert.match(await shell("git commit -am 'Fix the greeting'"), /1 file changed/);
  assert.match(await shell('git push origin HEAD:main'), /remote rejected/);
  assert.match(await shell(`git push --set-upstream origin ${BRANCH}`), /new branch/);
  assert.match(
    await shell("gh pr create --title 'Fix the greeting' --body 'Fixes #1.'"),
    /pull\/2/,
  );
  assert.match(await shell('gh pr checks'), /test\s+pass/);
  const merged = await shell('gh pr merge --squash');
  assert.match(await shell('gh pr view --json state'), /MERGED/, merged);
}
