// One approval: everything that it would send, and then the decision.

import { button } from '../action.js';
import { allOf, api } from '../api.js';
import { find, h } from '../dom.js';
import { live } from '../live.js';
import { agentInRun, idLink } from '../names.js';
import { shortcuts } from '../shortcuts.js';
import { badge, card, code, external, facts, header, notice, prose, rows, time } from '../ui.js';
import { value } from '../values.js';
import { decisionForm, decisionMade } from './approval-decision.js';
import { previewOf } from './approval-preview.js';
import { deciderOf, stateOf } from './outcomes.js';
import { agentOf, openNext } from './queue.js';
import { describeStanding } from './standing-approvals.js';

/** @param {Visit} visit */
export async function approvalPage({ id, session, signal }) {
  const place = { id, threadId: '' };
  const next = () => openNext(place, signal);
  const page = await live(
    signal,
    () => load(id),
    ({ approval, outcome, standing }) => {
      place.threadId = approval.threadId;
      const shown = [previewOf(approval), card('Exact input', value(approval.input))];
      const hasInvisible = find('.invisible', h('div', {}, approval.summary, shown));
      const decided = approval.decision && decidedOf(approval.decision, outcome);
      return [
        header(approval.summary, {
          parent: ['/approvals', 'Approvals'],
          actions: button('Next waiting', next),
        }),
        approval.warning && notice('warn', prose(approval.warning)),
        hasInvisible &&
          notice(
            'warn',
            'This request holds invisible characters. Each is marked below by its code.',
          ),
        card(null, factsOf(approval, outcome, session)),
        shown,
        // It comes last, so that the way to the buttons leads past everything that is approved.
        approval.status === 'pending'
          ? decisionForm(approval)
          : decisionMade(approval, decided, button('Next waiting', next)),
        standing.length > 0 && [
          h('h2', {}, 'Its standing approval'),
          rows(standing, describeStanding),
        ],
      ];
    },
  );
  const keys = shortcuts(signal, [
    ['j', 'next waiting', next],
    ['d', 'go to the decision', () => find('.decision textarea')?.focus()],
  ]);
  return [page, keys];
}

/** @param {string} id */
async function load(id) {
  const approval = await api('GET /v1/approvals/{id}', { id });
  const { decision, actionId, threadId } = approval;
  const standingId = decision?.standingApprovalId ?? decision?.coveredBy;
  const [outcome, inForce] = await Promise.all([
    (decision ?? actionId) ? api('GET /approval-outcome/{id}', { id }) : null,
    standingId ? allOf('GET /v1/standing-approvals', { threadId }) : [],
  ]);
  return { approval, outcome, standing: inForce.filter((each) => each.id === standingId) };
}

/**
 * @param {Api.Approval} approval
 * @param {Api.ApprovalOutcome | null} outcome
 * @param {Visit['session']} session
 */
function factsOf(approval, outcome, { isAdmin }) {
  const { firstApproval: first, decision, pinnedSha, status, rule } = approval;
  const write = outcome?.write;
  const overruled = decision?.overruled;
  return facts({
    Status: badge(status),
    Tool: code(approval.tool),
    Agent: isAdmin ? agentInRun(agentOf(approval), approval) : agentOf(approval),
    'Asked by': approval.personName,
    'On behalf of': approval.onBehalfOf && `${approval.onBehalfOf}, says its key`,
    'Rule that asks': rule && ruleOf(rule),
    'Only for commit': pinnedSha && code(pinnedSha),
    Asked: [
      time(approval.createdAt),
      status === 'pending' && [', expires ', time(approval.expiresAt)],
    ],
    'First of two': first && [time(first.at), ` by ${first.byName}`],
    'First approved': overruled && [time(overruled.at), ` by ${deciderOf(overruled)}`],
    Decided: decision && decidedOf(decision, outcome),
    Reason: decision?.reason,
    Sent: write && sentOf(write),
    Journal: isAdmin && idLink('actions', approval.actionId),
  });
}

/** @param {Api.Rule} rule */
const ruleOf = ({ tools, when, reason }) => [
  reason && h('p', {}, reason),
  h('p.muted', {}, tools ? code(tools.join(', ')) : 'Every tool', when && [', when ', code(when)]),
];

/** @type {(decision: Api.Decision, outcome: Api.ApprovalOutcome | null) => Child} */
const decidedOf = (decision, outcome) => [
  time(decision.at),
  ` by ${outcome?.decidedBy ?? deciderOf(decision)}`,
  decision.coveredBy && ', through their standing approval',
];

/** @param {Api.WriteState} write */
function sentOf(write) {
  const { status, error, url } = write;
  if (status === 'completed') return [badge(status, 'Yes'), ' ', url && external(url)];
  if (status === 'failed') return [badge(status, 'It failed'), ' ', error && prose(error.message)];
  const state = stateOf(write);
  return badge(state, state === 'ruled_out' ? 'It did not happen' : undefined);
}
