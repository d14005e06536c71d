import { api, LONGEST_PAGE } from '../api.js';
import { fill, h } from '../dom.js';
import { confirm } from '../form.js';
import { feed, live, poll } from '../live.js';
import { idLink, nameOfId, shortId } from '../names.js';
import { redraw } from '../router.js';
import {
  badge,
  button,
  card,
  code,
  facts,
  header,
  humanized,
  link,
  time,
  toolError,
} from '../ui.js';
import { value } from '../values.js';

const LONGEST_SUBJECT = 120;

export async function runsPage(context) {
  const describe = (run, name) => ({
    title: name(run.agentId),
    path: `/runs/${run.id}`,
    detail: [code(shortId(run.id)), run.onBehalfOf && `for ${run.onBehalfOf}`],
    status: badge(run.status),
    at: run.createdAt,
  });
  return [
    header('Runs', { lead: "Each stretch of an agent's work, call by call." }),
    await feed(
      context,
      '/runs',
      describe,
      'There are no runs yet. One starts when a client connects.',
      (run) => run.agentId,
    ),
  ];
}

export async function runPage({ id, signal }) {
  const cancel = () =>
    confirm('Cancel this run?', 'Its token stops working at once', 'Cancel the run', () =>
      api.post(`/runs/${id}/cancel`).then(redraw),
    );
  const summary = (run, agentName) => [
    header(`Run of ${agentName}`, {
      parent: ['/runs', 'Runs'],
      actions: run.status === 'running' && button('Cancel the run', cancel, 'danger'),
    }),
    card(
      null,
      facts({
        Status: badge(run.status),
        Agent: link(`/agents/${run.agentId}`, agentName),
        'On behalf of': run.onBehalfOf,
        Started: time(run.createdAt),
        Thread: link(`/runs?threadId=${run.threadId}`, shortId(run.threadId)),
        ID: code(id),
      }),
    ),
  ];
  const draw = async (run) => summary(run, await nameOfId(run.agentId));
  return Promise.all([live(signal, () => api.get(`/runs/${id}`), draw), timeline(id, signal)]);
}

/** Entries are added and completed in place, so what the reader has opened stays open. */
async function timeline(id, signal) {
  const list = h('ol.timeline', { 'aria-label': 'Timeline' });
  // Calls that are running or waiting for approval, by their ids.
  const unfinished = new Map();
  let cursor;
  const add = (event) => {
    const isDecision = event.type === 'data-novo-approval-decided';
    const { toolCallId, status } = isDecision ? event.data : event;
    const entry = unfinished.get(toolCallId) ?? newEntry(list, event);
    entry.learn(
      isDecision ? { status } : { status: toolCallId && 'running', error: null, ...event },
    );
    if (toolCallId && [undefined, 'awaiting_approval', 'approved'].includes(status))
      unfinished.set(toolCallId, entry);
    else unfinished.delete(toolCallId);
    cursor = event.id;
  };
  const catchUp = async () => {
    for (let page = { hasMore: true }; page.hasMore && !signal.aborted; page.data.forEach(add)) {
      page = await api.get(`/runs/${id}/events`, { cursor, limit: LONGEST_PAGE });
    }
  };
  await catchUp();
  poll(signal, catchUp);
  return list;
}

function newEntry(list, first) {
  const known = {};
  const [status, body] = [h('span'), h('div')];
  // Results can be large, so they are drawn only for a reader who asks.
  const drawBody = () => details.open && fill(body, detailsOf(known));
  const title = first.toolName
    ? [code(first.toolName), h('span.muted', {}, subjectOf(first.input))]
    : humanized(first.type.replace('data-novo-', '').replaceAll('-', '_'));
  const details = h(
    'details',
    { ontoggle: drawBody },
    h('summary', {}, h('span.title', {}, title), status, time(first.createdAt)),
    body,
  );
  list.append(h('li', {}, details));
  return {
    learn(event) {
      Object.assign(known, event);
      fill(status, known.status && badge(known.status));
      drawBody();
    },
  };
}

/** The argument that best tells one call of a tool from another. */
function subjectOf(input) {
  const { number, command, path, query, title, branch, ref } = input ?? {};
  const subjects = [
    Number.isInteger(number) && `#${number}`,
    command,
    path,
    query,
    title,
    branch,
    ref,
  ];
  return subjects.find((each) => typeof each === 'string')?.slice(0, LONGEST_SUBJECT);
}

function detailsOf({ input, output, data, error, approvalId, actionId, replayed }) {
  return facts({
    Input: input && value(input),
    Output: output && value(output),
    Details: data && value(data),
    Error: toolError(error),
    Replayed: replayed && 'Yes: nothing was sent again',
    Approval: idLink('approvals', approvalId),
    Journal: idLink('actions', actionId),
  });
}
