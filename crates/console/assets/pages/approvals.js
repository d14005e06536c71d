import { api } from '../api.js';
import { h } from '../dom.js';
import { fieldsOf, form } from '../form.js';
import { redraw } from '../router.js';
import {
  badge,
  card,
  code,
  count,
  external,
  facts,
  feed,
  header,
  humanized,
  link,
  live,
  muted,
  namer,
  notice,
  prose,
  shortId,
  tabs,
  time,
} from '../ui.js';
import { diff, value } from '../values.js';

const SHORT_SHA = 7;
const FILTERS = { pending: 'Waiting', approved: 'Approved', denied: 'Denied', expired: 'Expired' };

/** An approver may read neither agents nor keys, and sees their ids. */
const namesFor = async ({ isAdmin }, path) => namer(isAdmin ? await api.all(path) : []);

export async function approvalsPage(context) {
  const query = { status: 'pending', ...context.query };
  const agentName = await namesFor(context.session, '/agents');
  const describe = (approval) => ({
    title: approval.summary,
    path: `/approvals/${approval.id}`,
    detail: [
      code(approval.tool),
      agentName(approval.agentId),
      approval.onBehalfOf && `for ${approval.onBehalfOf}`,
    ],
    status: approval.warning && badge('pending', 'Take care'),
    at: approval.createdAt,
  });
  const emptyText =
    query.status === 'pending'
      ? 'Nothing is waiting. New requests appear here by themselves.'
      : 'There are none.';
  return [
    header('Approvals', { lead: 'Writes that agents may not send until someone agrees.' }),
    tabs('status', query.status, FILTERS),
    await feed({ ...context, query }, '/approvals', describe, emptyText),
  ];
}

export async function approvalPage({ id, session, signal }) {
  const [agentName, keyName] = await Promise.all(
    ['/agents', '/keys'].map((path) => namesFor(session, path)),
  );
  const linked = (path, label) => (session.isAdmin ? link(path, label) : label);
  return live(
    signal,
    () => api.get(`/approvals/${id}`),
    (approval) => {
      const { agentId, runId, actionId, decision, pinnedSha, status } = approval;
      const shown = [
        previewOf(approval.preview, pinnedSha),
        card('Exact input', value(approval.input)),
      ];
      const hasInvisible = h('div', {}, approval.summary, shown).querySelector('.invisible');
      return [
        header(approval.summary, { parent: ['/approvals', 'Approvals'] }),
        approval.warning && notice('warn', prose(approval.warning)),
        hasInvisible &&
          notice(
            'warn',
            'This request holds invisible characters. Each is marked below by its code.',
          ),
        card(
          null,
          facts({
            Status: badge(status),
            Tool: code(approval.tool),
            Agent: [
              linked(`/agents/${agentId}`, agentName(agentId)),
              ' in ',
              linked(`/runs/${runId}`, shortId(runId)),
            ],
            'On behalf of': approval.onBehalfOf,
            'Only for commit': pinnedSha && code(pinnedSha),
            Asked: [
              time(approval.createdAt),
              status === 'pending' && [', expires ', time(approval.expiresAt)],
            ],
            Decided: decision && [time(decision.at), ' by ', keyName(decision.by)],
            Reason: decision?.reason,
            Sent: actionId && linked(`/actions/${actionId}`, shortId(actionId)),
          }),
        ),
        shown,
        decisionOf(approval),
      ];
    },
  );
}

/** What the gateway found out. A field that has no special form here is still shown whole. */
function previewOf(
  { diff: changes, checks, url, commits, commitCount, files, fileCount, ...rest },
  pinnedSha,
) {
  const others = Object.entries(rest).filter(([, data]) => data !== null && data !== pinnedSha);
  const commit = ({ sha, subject, author }) => [
    code(sha.slice(0, SHORT_SHA)),
    h('span', {}, subject, h('span.muted', {}, ` · ${author}`)),
  ];
  const file = ({ path, status }) => [badge(status), code(path)];
  const check = ({ name, state }) => [badge(state), h('span', {}, name)];
  const entries = {
    ...Object.fromEntries(others.map(([name, data]) => [humanized(name), inWords(data)])),
    Checks: checks && (checks.length ? lines(checks, check) : 'None were reported'),
    'On GitHub': url && external(url),
  };
  return [
    Object.values(entries).some(Boolean) && card('What it applies to', facts(entries)),
    changes && card('Changes', diff(changes)),
    commits && card(count(commitCount, 'commit'), lines(commits, commit, commitCount)),
    files && card(count(fileCount, 'file'), lines(files, file, fileCount)),
  ];
}

function inWords(data) {
  if (typeof data === 'boolean') return data ? 'Yes' : 'No';
  if (typeof data === 'number') return String(data);
  return Array.isArray(data) && !data.length ? 'None' : value(data);
}

function lines(items, show, total = items.length) {
  const cut = total > items.length && notice('warn', `${total - items.length} more are not shown.`);
  return [
    h(
      'ul.lines',
      {},
      items.map((item) => h('li', {}, show(item))),
    ),
    cut,
  ];
}

// It comes last, so that the way to the buttons leads past everything that is being approved.
function decisionOf({ id, status, actionId, coversRun }) {
  const deciding = (verb) => (body) => api.post(`/approvals/${id}/${verb}`, body).then(redraw);
  const deny = { label: 'Deny', style: 'danger', submit: deciding('deny') };
  // Not an input, in which Enter would approve.
  const reason = fieldsOf().area('reason', 'Reason', {
    rows: 1,
    hint: 'Optional. The agent is told why you deny',
  });
  if (status === 'pending') {
    const scope =
      coversRun &&
      notice('warn', 'Approving also lets this tool pass on this repository until the run ends.');
    return card(
      null,
      form([scope, reason], { label: 'Approve', submit: deciding('approve') }, deny),
    );
  }
  if (status === 'approved' && !actionId) {
    const next = muted(
      'Nothing is sent until the agent repeats its call, so tell it to go on. Until then you can take this back.',
    );
    return card('Approved', form(next, { ...deny, label: 'Take back' }));
  }
}
