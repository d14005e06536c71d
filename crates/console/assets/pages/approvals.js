import { api } from '../api.js';
import { h } from '../dom.js';
import { fieldsOf, form } from '../form.js';
import { feed, live } from '../live.js';
import { agentInRun, idLink, nameOf, nameOfId, shortId } from '../names.js';
import { redraw } from '../router.js';
import { badge, card, code, facts, header, muted, notice, prose, tabs, time } from '../ui.js';
import { value } from '../values.js';
import { previewOf } from './approval-preview.js';

const FILTERS = { pending: 'Waiting', approved: 'Approved', denied: 'Denied', expired: 'Expired' };

const agentOf = ({ agentName, agentId }) => agentName ?? shortId(agentId);

export async function approvalsPage(context) {
  const query = { status: 'pending', ...context.query };
  const describe = (approval) => ({
    title: approval.summary,
    path: `/approvals/${approval.id}`,
    detail: [
      code(approval.tool),
      agentOf(approval),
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
    await feed({ ...context, query }, '/approvals/summaries', describe, emptyText),
  ];
}

async function deciderName(id, { key, isAdmin }) {
  if (id === key.id) return nameOf(key);
  // An approver may read no key but its own.
  if (!isAdmin) return shortId(id);
  if (id.startsWith('key_')) return nameOfId(id);
  return nameOf((await api.find('/tool-approval-hooks', (hook) => hook.id === id)) ?? { id });
}

export async function approvalPage({ id, session, signal }) {
  return live(
    signal,
    () => api.get(`/approvals/${id}`),
    async (approval) => {
      const { actionId, decision, pinnedSha, status } = approval;
      const decider = decision && (await deciderName(decision.by, session));
      const shown = [previewOf(approval), card('Exact input', value(approval.input))];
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
            Agent: session.isAdmin ? agentInRun(agentOf(approval), approval) : agentOf(approval),
            'On behalf of': approval.onBehalfOf,
            'Only for commit': pinnedSha && code(pinnedSha),
            Asked: [
              time(approval.createdAt),
              status === 'pending' && [', expires ', time(approval.expiresAt)],
            ],
            Decided: decision && [time(decision.at), ' by ', decider],
            Reason: decision?.reason,
            Sent: session.isAdmin ? idLink('actions', actionId) : actionId && 'Yes',
          }),
        ),
        shown,
        decisionOf(approval),
      ];
    },
  );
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
