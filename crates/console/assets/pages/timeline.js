// A run's calls. Entries are added and completed in place, so what the reader has opened stays open.

import { LONGEST_PAGE, api } from '../api.js';
import { fill, h } from '../dom.js';
import { valueAt } from '../form/changes.js';
import { later, poll } from '../live.js';
import { idLink, namer } from '../names.js';
import { badge, capitalized, code, facts, humanized, time, toolError } from '../ui.js';
import { value } from '../values.js';
import { groundsOf, outcomeBadge } from './outcomes.js';

/**
 * What events and the journal have said of one call so far.
 * @typedef {object} Known
 * @property {string} [createdAt]
 * @property {string} [toolCallId]
 * @property {string} [toolName]
 * @property {string} [status]
 * @property {Api.Verdict | null} [verdict]
 * @property {unknown} [input]
 * @property {unknown} [output]
 * @property {unknown} [data]
 * @property {{ code: string, message: string } | null} [error]
 * @property {string} [approvalId]
 * @property {string} [actionId]
 * @property {boolean} [replayed]
 *
 * @typedef {ReturnType<typeof newEntry>} Entry
 */

const LONGEST_SUBJECT = 120;
const MOST_CHECKED = 200;
/** A call's audit entry is written just after its last event. */
const AUDIT_LAG_MS = 2000;
const SUBJECTS = ['command', 'path', 'query', 'title', 'branch', 'ref'];
/** States that no event may ever follow, although the journal knows more. */
const IN_DOUBT = ['running', 'no_answer', 'outcome_unknown'];

/**
 * @param {string} id
 * @param {AbortSignal} signal
 * @param {boolean} isAdmin Only an admin may read the audit trail and the journal.
 */
export async function timeline(id, signal, isAdmin) {
  const list = h('ol.timeline', { 'aria-label': 'Timeline' });
  /** @type {Map<string, Entry>} Calls that are running or waiting for approval, by their ids. */
  const unfinished = new Map();
  /** @type {Set<Entry>} */
  const doubted = new Set();
  let cursor = '';
  /** @param {Api.RunEvent} event */
  const add = (event) => {
    const isDecision = event.type === 'data-novo-approval-decided';
    const news = /** @type {Known} */ (isDecision ? event.data : event);
    const { toolCallId = '', status } = news;
    const entry = unfinished.get(toolCallId) ?? newEntry(id, list, event, isAdmin);
    entry.learn(
      isDecision ? { status } : { status: toolCallId && 'running', error: null, ...news },
    );
    if (toolCallId && [undefined, 'awaiting_approval', 'approved'].includes(status)) {
      unfinished.set(toolCallId, entry);
    } else unfinished.delete(toolCallId);
    doubted.add(entry);
    cursor = String(event.id);
  };
  const catchUp = async () => {
    for (let hasMore = true; hasMore && !signal.aborted;) {
      const page = await api('GET /v1/runs/{id}/events', {
        id,
        query: { cursor, limit: LONGEST_PAGE },
      });
      page.data.forEach(add);
      ({ hasMore } = page);
    }
    await settle(id, doubted);
  };
  await catchUp();
  poll(signal, catchUp);
  return list;
}

/**
 * Events tell what the agent was answered. The journal tells what has been found out since.
 * @param {string} runId
 * @param {Set<Entry>} doubted
 */
async function settle(runId, doubted) {
  for (const entry of doubted)
    if (!IN_DOUBT.includes(entry.known.status ?? '')) doubted.delete(entry);
  const entries = [...doubted].slice(-MOST_CHECKED);
  if (!entries.length) return;
  const toolCallIds = entries.flatMap(({ known }) => known.toolCallId ?? []);
  const { startedAt, writes } = await api('POST /call-states', { body: { runId, toolCallIds } });
  const states = new Map(Object.entries(writes));
  for (const { known, learn } of entries) {
    const write = states.get(known.toolCallId ?? '');
    if (write && write.status !== 'in_flight') {
      if (write.status !== known.status || write.verdict !== known.verdict) learn(write);
    } else if (
      known.status === 'running' &&
      new Date(known.createdAt ?? '') < new Date(startedAt)
    ) {
      learn({ status: 'no_answer' });
    }
  }
}

/**
 * @param {string} runId
 * @param {HTMLElement} list
 * @param {Api.RunEvent} first
 * @param {boolean} isAdmin
 */
function newEntry(runId, list, first, isAdmin) {
  /** @type {Known} */
  const known = {};
  const [status, body] = [h('span'), h('div.stack')];
  // Results can be large, so they are drawn only for a reader who asks.
  const drawBody = () => {
    if (!details.open) return;
    const grounds = isAdmin && known.toolName && later('', () => decidedBy(runId, known));
    fill(body, detailsOf(isAdmin ? known : { ...known, actionId: undefined }), grounds);
  };
  const title =
    typeof first.toolName === 'string'
      ? [code(first.toolName), h('span.muted', {}, subjectOf(first.input))]
      : humanized(first.type.replace('data-novo-', '').replaceAll('-', '_'));
  const details = h(
    'details',
    { ontoggle: drawBody, 'data-key': first.id },
    h('summary', {}, h('span.title', {}, title), status, time(first.createdAt)),
    body,
  );
  list.append(h('li', {}, details));
  /** @param {Known} news */
  const learn = (news) => {
    Object.assign(known, news);
    const outcome = known.status && outcomeBadge({ ...known, status: known.status });
    fill(status, known.replayed && [badge('replayed'), ' '], outcome);
    drawBody();
  };
  return { known, learn };
}

/**
 * The argument that best tells one call of a tool from another.
 * @param {unknown} input
 */
function subjectOf(input) {
  const number = valueAt(input, 'number');
  if (typeof number === 'number') return `#${number}`;
  const subject = SUBJECTS.map((name) => valueAt(input, name)).find(
    (each) => typeof each === 'string',
  );
  return subject?.slice(0, LONGEST_SUBJECT);
}

/**
 * An agent can read its run's events, so only the audit trail names the rule and an approver's key.
 * @param {string} runId
 * @param {Known} known
 */
async function decidedBy(runId, { toolName, toolCallId, createdAt = '' }) {
  /** @param {number} ms */
  const shifted = (ms) => new Date(Date.parse(createdAt) + ms).toISOString();
  const { data } = await api('GET /v1/audit', {
    query: {
      kind: 'tool_call',
      runId,
      name: toolName,
      since: shifted(-AUDIT_LAG_MS),
      until: shifted(AUDIT_LAG_MS),
      limit: LONGEST_PAGE,
    },
  });
  const entry = data.find((each) => each.toolCallId === toolCallId);
  const grounds = entry ? groundsOf(entry, await namer([entry.decidedBy])) : [];
  return (
    grounds.length > 0 && facts({ Grounds: grounds.map((each) => h('p', {}, capitalized(each))) })
  );
}

/** @param {Known} known */
function detailsOf({ status, input, output, data, error, approvalId, actionId, replayed }) {
  return facts({
    Input: Boolean(input) && value(input),
    Output: Boolean(output) && value(output),
    Details: Boolean(data) && value(data),
    Error: toolError(error),
    'No answer':
      status === 'no_answer' &&
      'This node of the gateway started after the call began, so it was probably cut off.',
    Replayed: replayed && 'Yes: nothing was sent again',
    Approval: idLink('approvals', approvalId),
    Journal: idLink('actions', actionId),
  });
}
