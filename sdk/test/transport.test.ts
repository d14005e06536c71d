import assert from 'node:assert/strict';
import { test } from 'node:test';
import { inspect } from 'node:util';

import { Novo, NovoError, type NovoOptions, RateLimitError } from 'novoagents';

type Answer = (signal?: AbortSignal | null) => Response | Promise<Response>;

const ok: Answer = () => Response.json({ id: 'x' });
const refusal =
  (status: number, details = {}): Answer =>
  () =>
    Response.json({ error: { code: 'refused', message: 'No.', details } }, { status });
const failure =
  (code: string): Answer =>
  () =>
    Promise.reject(new TypeError('fetch failed', { cause: { code } }));
const silence: Answer = (signal) =>
  new Promise((_, reject) =>
    signal?.addEventListener('abort', () => {
      reject(signal.reason as Error);
    }),
  );

/** A client whose requests get these answers in turn. */
function answering(answers: Answer[], options: NovoOptions = {}) {
  const sent: Request[] = [];
  const send: typeof fetch = async (url, init) => {
    const answer =
      answers[sent.push(new Request(url, init)) - 1] ?? assert.fail('one request too many');
    return answer(init?.signal);
  };
  const baseUrl = 'http://127.0.0.1:1/novo/';
  return { sent, novo: new Novo({ apiKey: 'the-key', baseUrl, fetch: send, ...options }) };
}

test('a read is retried, up to the limit', async () => {
  const { novo, sent } = answering([failure('ECONNRESET'), refusal(503), ok]);
  await novo.agents.get('x');
  assert.equal(sent[2]?.url, 'http://127.0.0.1:1/novo/v1/agents/x');
  const limited = answering([refusal(503), refusal(502)], { maxRetries: 1 });
  await assert.rejects(limited.novo.agents.get('x'), { status: 502 });
});

test('a change that may have arrived is never sent again', async () => {
  const lost = { name: 'ConnectionError', mayHaveArrived: true };
  await assert.rejects(answering([failure('ECONNRESET'), ok]).novo.agents.update('x'), lost);
  await assert.rejects(answering([silence, ok], { timeoutMs: 1 }).novo.agents.delete('x'), lost);
  await assert.rejects(answering([refusal(503), ok]).novo.agents.update('x'), { status: 503 });
  const { novo } = answering([failure('ECONNRESET'), ok]);
  await assert.rejects(novo.runs.callTool('x', { id: null, name: 'shell' }), lost);
});

test('a creation is sent again under one idempotency key', async () => {
  const { novo, sent } = answering([failure('ECONNRESET'), ok, ok, ok]);
  await novo.agents.create();
  await novo.agents.create();
  await novo.agents.create({}, { idempotencyKey: 'chosen' });
  const keys = sent.map(({ headers }) => headers.get('idempotency-key'));
  assert.deepEqual([keys[1], keys[3], new Set(keys).size], [keys[0], 'chosen', 3]);
});

test('a change that was never acted on is sent again', async () => {
  const { novo, sent } = answering([failure('ECONNREFUSED'), refusal(429), ok]);
  await novo.agents.create();
  assert.equal(sent.length, 3);
});

test('a refused connection does not hide that an earlier attempt may have arrived', async () => {
  const { novo } = answering([failure('ECONNRESET'), failure('ECONNREFUSED')], { maxRetries: 1 });
  await assert.rejects(novo.runs.callTool('x', { name: 'shell' }), { mayHaveArrived: true });
});

test('a long command outlasts the patience of `fetch`, under one id', async () => {
  const gaveUp = failure('UND_ERR_HEADERS_TIMEOUT');
  const { novo, sent } = answering([...Array<Answer>(6).fill(gaveUp), ok]);
  await novo.runs.callTool('x', { name: 'shell' });
  assert.equal(new Set(await Promise.all(sent.map((request) => request.text()))).size, 1);
  const withoutId = answering([gaveUp, ok]).novo.runs.callTool('x', { id: null, name: 'shell' });
  await assert.rejects(withoutId, { mayHaveArrived: true });
});

test('a long rate limit is left to the caller', async () => {
  const { novo } = answering([refusal(429, { retryAfterSeconds: 3600 }), ok]);
  await assert.rejects(novo.agents.get('x'), RateLimitError);
});

test("a signal's reason is thrown, and nothing is retried", async () => {
  const stop = new AbortController();
  const reading = answering([silence, ok]).novo.agents.get('x', { signal: stop.signal });
  stop.abort(new Error('enough'));
  await assert.rejects(reading, { name: 'Error', message: 'enough' });
});

test("a redirect or a page that is not the gateway's is an error", async () => {
  for (const answer of [
    () => Response.redirect('http://127.0.0.1:2/', 307),
    () => new Response('<html>'),
  ]) {
    const { novo, sent } = answering([answer]);
    await assert.rejects(novo.agents.get('x'), { code: 'unexpected_response' });
    assert.equal(sent[0]?.redirect, 'manual');
  }
});

test('an id that would address another route is refused', () => {
  for (const id of ['', '.', '..', undefined]) {
    assert.throws(() => answering([]).novo.agents.delete(id as string), NovoError);
  }
});

test('a bad key or URL is refused by name, and the key is never shown', () => {
  assert.throws(() => new Novo({ apiKey: '' }), /apiKey/);
  assert.throws(() => new Novo({ apiKey: 'the\nkey' }), /apiKey/);
  assert.throws(() => new Novo({ apiKey: 'the-key', baseUrl: 'gateway.example' }), /baseUrl/);
  assert.doesNotMatch(inspect(answering([]).novo, { depth: null, showHidden: true }), /the-key/);
});
