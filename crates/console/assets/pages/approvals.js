import { button } from '../action.js';
import { api } from '../api.js';
import { dialog } from '../dialog.js';
import { find, h } from '../dom.js';
import { form } from '../form/form.js';
import { feed, live } from '../live.js';
import { agentInRun, idLink, shortId } from '../names.js';
import { redraw } from '../router.js';
import {
  badge,
  card,
  code,
  external,
  facts,
  header,
  muted,
  notice,
  prose,
  tabs,
  time,
} from '../ui.js';
import { value } from '../values.js';
import { previewOf } from './approval-preview.js';
import { stateOf } from './outcomes.js';

const FILTERS = { pending: 'Waiting', approved: 'Approved', denied: 'Denied', expired: 'Expired' };

/** @param {Pick<Api.Approval, 'agentName' | 'agentId'>} approval */
const agentOf = ({ agentName, agentId }) => agentName ?? shortId(agentId);

/** @param {Visit} visit */
export async function approvalsPage(visit) {
  const query = { status: 'pending', ...visit.query };
  return [
    header('Approvals', { lead: 'Writes that agents may not send until someone agrees.' }),
    tabs('status', query.status, FILTERS),
    await feed({ ...visit, query }, 'GET /v1/approvals/summaries', {
      empty:
        query.status === 'pending'
          ? 'Nothing is waiting. New requests appear here by themselves.'
          : 'There are none.',
      describe: (approval) => ({
        title: approval.summary,
        path: `/approvals/${approval.id}`,
        detail: [
          code(approval.tool),
          agentOf(approval),
          approval.onBehalfOf && `for ${approval.onBehalfOf}`,
        ],
        status: approval.warning && badge('pending', 'Take care'),
        at: approval.createdAt,
      }),
    }),
  ];
}

/** @param {Visit} visit */
export function approvalPage({ id, session, signal }) {
  const load = async () => {
    const approval = await api('GET /v1/approvals/{id}', { id });
    const hasOutcome = approval.decision ?? approval.actionId;
    return {
      approval,
      outcome: hasOutcome ? await api('GET /approval-outcome/{id}', { id }) : null,
    };
  };
  return live(signal, load, ({ approval, outcome }) => {
    const shown = [previewOf(approval), card('Exact input', value(approval.input))];
    const hasInvisible = find('.invisible', h('div', {}, approval.summary, shown));
    return [
      header(approval.summary, { parent: ['/approvals', 'Approvals'] }),
      approval.warning && notice('warn', prose(approval.warning)),
      hasInvisible &&
        notice(
          'warn',
          'This request holds invisible characters. Each is marked below by its code.',
        ),
      card(null, factsOf(approval, outcome, session)),
      shown,
      decisionOf(approval, outcome),
    ];
  });
}

/**
 * @param {Api.Approval} approval
 * @param {Api.ApprovalOutcome | null} outcome
 * @param {Visit['session']} session
 */
function factsOf(approval, outcome, { isAdmin }) {
  const { decision, pinnedSha, status } = approval;
  const write = outcome?.write;
  return facts({
    Status: badge(status),
    Tool: code(approval.tool),
    Agent: isAdmin ? agentInRun(agentOf(approval), approval) : agentOf(approval),
    'On behalf of': approval.onBehalfOf,
    'Only for commit': pinnedSha && code(pinnedSha),
    Asked: [
      time(approval.createdAt),
      status === 'pending' && [', expires ', time(approval.expiresAt)],
    ],
    Decided: decision && decidedOf(decision, outcome),
    Reason: decision?.reason,
    Sent: write && sentOf(write),
    Journal: isAdmin && idLink('actions', approval.actionId),
  });
}

/** @type {(decision: Api.Decision, outcome: Api.ApprovalOutcome | null) => Child} */
const decidedOf = ({ at, by }, outcome) => [time(at), ' by ', outcome?.decidedBy ?? shortId(by)];

/** @param {Api.WriteState} write */
function sentOf(write) {
  const { status, error, url } = write;
  if (status === 'completed') return [badge(status, 'Yes'), ' ', url && external(url)];
  if (status === 'failed') return [badge(status, 'It failed'), ' ', error && prose(error.message)];
  const state = stateOf(write);
  return badge(state, state === 'ruled_out' ? 'It did not happen' : undefined);
}

/**
 * It comes last, so that the way to the buttons leads past everything that is being approved.
 * @param {Api.Approval} approval
 * @param {Api.ApprovalOutcome | null} outcome
 */
function decisionOf({ id, status, actionId, coversRun, decision }, outcome) {
  /** @type {(verb: 'approve' | 'deny') => (body: Api.ApprovalDecision) => Promise<void>} */
  const deciding = (verb) => (body) =>
    api(`POST /v1/approvals/{id}/${verb}`, { id, body: { ...body, expectedStatus: status } })
      .then(redraw);
  /** @param {import('../form/fields.js').Fields<Api.ApprovalDecision>} f */
  const reasonField = (f) =>
    // Not an input, in which Enter would approve.
    f.area('reason', 'Reason', {
      hint: 'Optional. The agent is told why you deny',
      attributes: { rows: 1 },
    });
  if (status === 'pending') {
    const scope = 'Approving also lets this tool pass on this repository until the run ends.';
    return card(
      null,
      form({
        draft: id,
        buttons: [
          { label: 'Approve', submit: deciding('approve') },
          { label: 'Deny', style: 'danger', submit: deciding('deny') },
        ],
        fields: (f) => [coversRun && notice('warn', scope), reasonField(f)],
      }),
    );
  }
  const takeBack = () =>
    dialog(
      'Take this approval back?',
      form({
        draft: id,
        buttons: [{ label: 'Take it back', style: 'danger', submit: deciding('deny') }],
        fields: reasonField,
      }),
    );
  // Whoever has read down to here learns what was decided, and by whom, without scrolling back.
  return card(
    FILTERS[status],
    decision && muted(decidedOf(decision, outcome), '.'),
    status === 'approved' &&
      !actionId && [
        muted(
          'Nothing has been sent yet. Until the agent goes on with its call, you can take this back.',
        ),
        h('div.actions', {}, button('Take back', takeBack, 'danger')),
      ],
  );
}
