import assert from 'node:assert/strict';
import { test } from 'node:test';

import { AuthenticationError, Novo, PermissionError, type ToolCall } from 'novoagents';

import { admin, collect, issuesTitled, newIssue, openRun } from './world.js';

const approvalOf = (call: ToolCall) => call.approvalId ?? assert.fail(call.text);
const LIST_ISSUES = { name: 'github_list_issues' };

test('a list gives its first page, or every item', async () => {
  const { run } = await openRun();
  const ids = [run.id];
  while (ids.length < 5) ids.unshift((await admin.runs.create({ agentId: run.agentId })).id);
  const query = { agentId: run.agentId, limit: 2 };
  const page = await admin.runs.list(query);
  assert.deepEqual([page.data.length, page.hasMore], [2, true]);
  assert.deepEqual(
    (await collect(admin.runs.list(query))).map((each) => each.id),
    ids,
  );
});

test('each refusal has its class, code and details', async () => {
  const { run, agent } = await openRun();
  await assert.rejects(new Novo({ apiKey: 'unknown' }).agents.list(), AuthenticationError);
  await assert.rejects(agent.approvals.list(), PermissionError);
  await assert.rejects(admin.runs.create({ agentId: run.agentId, ttlSeconds: 0 }), {
    name: 'InvalidRequestError',
    status: 400,
    code: 'invalid_request',
    details: { field: 'ttlSeconds' },
  });
});

test('a call id with a slash in it stays one id', async () => {
  const { run, agent } = await openRun();
  await agent.runs.callTool(run.id, { id: 'a/../b?c', ...LIST_ISSUES });
  assert.equal((await agent.runs.getToolCall(run.id, 'a/../b?c')).status, 'completed');
});

test('a write whose answer is lost is replayed, not sent twice', async () => {
  let attempts = 0;
  const { run, agent } = await openRun({ approval: 'never' }, async (...request) => {
    const response = await fetch(...request);
    return ++attempts === 1 ? Promise.reject(new TypeError('fetch failed')) : response;
  });
  const call = await agent.runs.callTool(run.id, newIssue('Lost answer'));
  assert.deepEqual([call.status, call.replayed, attempts], ['completed', true, 2]);
  assert.equal(await issuesTitled('Lost answer'), 1);
});

test('a run token waits for an approval without polling the call', async () => {
  const { run, agent } = await openRun();
  const decisions: Promise<unknown>[] = [];
  const call = await agent.runs.callToolAndWait(run.id, newIssue('Approved'), {
    onApproval(waiting) {
      const id = approvalOf(waiting);
      decisions.push(admin.approvals.wait(id).then(({ status }) => status));
      decisions.push(issuesTitled('Approved').finally(() => void admin.approvals.approve(id)));
    },
  });
  assert.deepEqual(await Promise.all(decisions), ['approved', 0]);
  assert.deepEqual([call.status, await issuesTitled('Approved')], ['completed', 1]);
  const { data } = await admin.audit.list({ runId: run.id, kind: 'tool_call' });
  assert.deepEqual(
    data.map(({ name }) => name),
    ['wait_for_approval', 'github_create_issue', 'github_create_issue'],
  );
});

test('a denial ends the wait with its reason', async () => {
  const { run, agent } = await openRun();
  const call = await agent.runs.callToolAndWait(run.id, newIssue('Denied'), {
    onApproval: (waiting) => admin.approvals.deny(approvalOf(waiting), { reason: 'Not today' }),
  });
  assert.deepEqual([call.status, await issuesTitled('Denied')], ['denied', 0]);
  assert.match(call.text, /Not today/);
});

test("a signal ends the wait, and so does the run's end", async () => {
  const { run, agent } = await openRun();
  const stop = new AbortController();
  const onApproval = () => {
    setImmediate(() => {
      stop.abort(new Error('enough'));
    });
  };
  const waiting = agent.runs.callToolAndWait(run.id, newIssue('Never'), {
    signal: stop.signal,
    onApproval,
  });
  await assert.rejects(waiting, /enough/);
  await assert.rejects(
    admin.runs.callToolAndWait(run.id, newIssue('Never'), {
      onApproval: () => admin.runs.cancel(run.id),
    }),
    { code: 'run_ended' },
  );
});

test('the event stream resumes after a break in the middle of an event', async () => {
  const { run } = await openRun();
  for (let count = 0; count < 3; count++) await admin.runs.callTool(run.id, LIST_ISSUES);
  await admin.runs.complete(run.id);
  const listed = await collect(admin.runs.events(run.id));

  const resumedAt: (string | null)[] = [];
  const breaking = new Novo({
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (resumedAt.push(new Headers(init?.headers).get('last-event-id')) > 1) return response;
      const [first = '', second = ''] = (await response.text()).split('\n\n');
      const pieces = [...Buffer.from(`${first}\n\n${second.slice(0, -5)}`)];
      const pull = (stream: ReadableStreamDefaultController) => {
        const byte = pieces.shift();
        if (byte === undefined)
          setImmediate(() => {
            stream.error(new TypeError('terminated'));
          });
        else stream.enqueue(Uint8Array.of(byte));
      };
      return new Response(new ReadableStream({ pull }));
    },
  });
  assert.deepEqual(await collect(breaking.runs.streamEvents(run.id)), listed);
  assert.deepEqual(resumedAt.slice(0, 2), ['0', '1']);
  assert.deepEqual(await collect(admin.runs.streamEvents(run.id, { after: 4 })), listed.slice(4));
});

test("a run token's stream is live, and ends with the run", async () => {
  const { run, agent } = await openRun();
  const events = agent.runs.streamEvents(run.id);
  const [first] = await Promise.all([events.next(), agent.runs.callTool(run.id, LIST_ISSUES)]);
  assert.equal(first.value?.type, 'tool-input-available');
  await admin.runs.complete(run.id);
  assert.equal((await collect(events))[0]?.type, 'tool-output-available');
});

test('a stream whose key is revoked fails, and does not pass for a run that ended', async () => {
  const { run } = await openRun();
  const key = await admin.keys.create({ role: 'admin' });
  const events = new Novo({ apiKey: key.key }).runs.streamEvents(run.id);
  await Promise.all([events.next(), admin.runs.callTool(run.id, LIST_ISSUES)]);
  await admin.keys.revoke(key.id);
  await assert.rejects(collect(events), AuthenticationError);
});

test("a run token's stream fails if the run ended while its gateway was away", async () => {
  const answers = [new Response(''), new Response('', { status: 503 })];
  const { run, agent } = await openRun(
    {},
    async (...request) => answers.shift() ?? fetch(...request),
  );
  await admin.runs.complete(run.id);
  await assert.rejects(collect(agent.runs.streamEvents(run.id)), AuthenticationError);
});

test('a call without an id does not depend on the patience of `fetch`', async (context) => {
  const { run } = await openRun();
  const agent = new Novo({ apiKey: run.token });
  const impatient = context.mock.method(globalThis, 'fetch');
  const call = { id: null, name: 'shell', input: { command: 'echo é' } };
  assert.match((await agent.runs.callTool(run.id, call)).text, /é/);
  await assert.rejects(agent.runs.callTool('run_unknown', call), { status: 404 });
  const endless = { ...call, input: { command: 'sleep 1000' } };
  await assert.rejects(agent.runs.callTool(run.id, endless, { timeoutMs: 1 }), {
    name: 'ConnectionError',
    mayHaveArrived: true,
  });
  assert.equal(impatient.mock.callCount(), 0);
});
