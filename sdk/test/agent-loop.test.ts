import assert from 'node:assert/strict';
import { test } from 'node:test';

import { MockLanguageModelV3 } from 'ai/test';

import { runAgent } from '../examples/agent-loop.js';
import { admin, createAgent, issuesTitled, openRun } from './world.js';

type Turn = Awaited<ReturnType<MockLanguageModelV3['doGenerate']>>;

/** A model that makes these calls, one a turn, and then says "Done." */
function scripted(calls: [name: string, input: object][]) {
  const usage = {
    inputTokens: { total: 1, noCache: 1, cacheRead: 0, cacheWrite: 0 },
    outputTokens: { total: 1, text: 1, reasoning: 0 },
  };
  const turn = (part: Turn['content'][number], unified: 'stop' | 'tool-calls'): Turn => ({
    content: [part],
    finishReason: { unified, raw: unified },
    usage,
    warnings: [],
  });
  const turns = calls.map(([toolName, input], index) =>
    turn(
      { type: 'tool-call', toolCallId: `call-${index}`, toolName, input: JSON.stringify(input) },
      'tool-calls',
    ),
  );
  const last = turn({ type: 'text', text: 'Done.' }, 'stop');
  return new MockLanguageModelV3({ doGenerate: () => Promise.resolve(turns.shift() ?? last) });
}

test('the example loop reads, mends a bad call, and writes after an approval', async () => {
  const agent = await createAgent();
  const model = scripted([
    ['github_list_issues', {}],
    ['github_create_issue', { headline: 'From the loop' }],
    ['github_create_issue', { title: 'From the loop' }],
  ]);
  const text = await runAgent(admin, {
    agentId: agent.id,
    model,
    prompt: 'Open an issue.',
    onApproval: (call) => admin.approvals.approve(call.approvalId ?? ''),
  });
  assert.deepEqual([text, await issuesTitled('From the loop')], ['Done.', 1]);

  const { prompt, tools = [] } = model.doGenerateCalls.at(-1) ?? assert.fail();
  assert.deepEqual([prompt[0]?.role, prompt[0]?.content], ['system', 'Fix issues.']);
  assert.match(JSON.stringify(prompt), /invalid_input/);
  const [run] = (await admin.runs.list({ agentId: agent.id })).data;
  assert.equal(run?.status, 'completed');

  const specs = await admin.runs.tools((await admin.runs.create({ agentId: agent.id })).id);
  const offered = tools.map((tool) => tool.type === 'function' && [tool.name, tool.inputSchema]);
  assert.deepEqual(
    offered,
    specs.data.map((spec) => [spec.name, spec.inputSchema]),
  );
});

test('without waiting, a repeat under a new id uses the approval', async () => {
  const { run, agent } = await openRun();
  const tool = (await agent.runs.aiTools(run.id, { waitForApproval: false })).github_create_issue;
  assert.ok(tool);
  const input = { title: 'Repeated' };
  const told = await tool.execute(input, { toolCallId: 'first' });
  await admin.approvals.approve(/apr_\w+/.exec(told)?.[0] ?? told);
  await tool.execute(input, { toolCallId: 'second' });
  assert.equal(await issuesTitled('Repeated'), 1);
});
