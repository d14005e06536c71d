// The journal: every write that was sent, and those whose outcome is unknown.

import { api } from '../api.js';
import { fieldsOf, formDialog } from '../form.js';
import { feed, live } from '../live.js';
import { agentInRun, idLink, nameOfId } from '../names.js';
import { redraw } from '../router.js';
import {
  badge,
  button,
  card,
  code,
  external,
  facts,
  header,
  notice,
  prose,
  tabs,
  time,
  toast,
  toolError,
} from '../ui.js';
import { value } from '../values.js';

const FILTERS = { '': 'All', outcome_unknown: 'Unknown outcome', failed: 'Failed' };

/** A write that was ruled out keeps its status, and is shown by its verdict. */
const stateOf = ({ status, verdict }) =>
  status === 'outcome_unknown' && verdict === 'not_found' ? 'ruled_out' : status;

function reconcileButton(action, style) {
  const reconcile = async () => {
    const { review } = await api.post(`/actions/${action.id}/reconcile`);
    if (review) toast(review.reason, review.verdict === 'inconclusive' ? 'warn' : 'good');
    redraw();
  };
  return stateOf(action) === 'outcome_unknown' && button('Reconcile', reconcile, style);
}

export async function actionsPage(context) {
  const describe = (action, name) => ({
    title: code(action.tool),
    path: `/actions/${action.id}`,
    detail: [action.repository, name(action.agentId), action.review?.reason],
    status: [reconcileButton(action), badge(stateOf(action))],
    at: action.createdAt,
  });
  return [
    header('Journal', {
      lead: 'Every write is recorded before it is sent, and is never sent twice.',
    }),
    tabs('status', context.query.status ?? '', FILTERS),
    await feed(context, '/actions', describe, 'There are no such writes.', (each) => each.agentId),
  ];
}

export async function actionPage({ id, signal }) {
  return live(
    signal,
    () => api.get(`/actions/${id}`),
    async (action) => {
      const { status, review, approvalId, retriedBy, url, error } = action;
      const isUnknown = status === 'outcome_unknown';
      return [
        header(action.tool, {
          parent: ['/actions', 'Journal'],
          actions: isUnknown && [
            button('Resolve by hand', () => resolve(id)),
            reconcileButton(action, 'primary'),
          ],
        }),
        stateOf(action) === 'outcome_unknown' &&
          notice(
            'warn',
            'This write may or may not have happened. Reconciling looks for it, and sends nothing.',
          ),
        card(
          null,
          facts({
            Status: badge(stateOf(action)),
            Review: review && [badge(review.verdict), ' ', prose(review.reason)],
            Error: toolError(error),
            Result: url && external(url),
            Agent: agentInRun(await nameOfId(action.agentId), action),
            Approval: idLink('approvals', approvalId),
            'Retried by': idLink('actions', retriedBy),
            Sent: time(action.createdAt),
            ID: code(id),
          }),
        ),
        card('Input', value(action.input)),
        action.output && card('Output', value(action.output)),
        isUnknown && action.verify && card('The read that would show it', value(action.verify)),
      ];
    },
  );
}

function resolve(id) {
  const f = fieldsOf();
  const verdicts = { '': 'Choose', happened: 'It happened', not_found: 'It did not happen' };
  const content = [
    f.select('verdict', 'What you found', verdicts, {
      required: true,
      hint: 'After this, the agent may send it again as a new call',
    }),
    f.area('reason', 'How you know', { rows: 2 }),
  ];
  const submit = async (body) => void (await api.post(`/actions/${id}/resolve`, body).then(redraw));
  formDialog('Resolve by hand', content, { label: 'Resolve', submit });
}
