// The journal: every write that was sent, and those whose outcome is unknown.

import { button, toast } from '../action.js';
import { api } from '../api.js';
import { dialog } from '../dialog.js';
import { form } from '../form/form.js';
import { feed, live } from '../live.js';
import { agentInRun, askerOf, idLink, namer, shortId } from '../names.js';
import { redraw } from '../router.js';
import {
  badge,
  card,
  code,
  external,
  facts,
  header,
  link,
  notice,
  prose,
  tabs,
  time,
  toolError,
} from '../ui.js';
import { value } from '../values.js';
import { outcomeBadge, stateOf } from './outcomes.js';

const FILTERS = { '': 'All', outcome_unknown: 'Unknown outcome', failed: 'Failed' };

/**
 * @param {Api.Action} action
 * @param {ButtonStyle} [style]
 */
function reconcileButton(action, style) {
  const reconcile = async () => {
    const { review } = await api('POST /v1/actions/{id}/reconcile', { id: action.id });
    if (review) toast(prose(review.reason), review.verdict === 'inconclusive' ? 'warn' : 'good');
    redraw();
  };
  return stateOf(action) === 'outcome_unknown' && button('Reconcile', reconcile, style);
}

/** @param {Visit} visit */
export async function actionsPage(visit) {
  return [
    header('Journal', {
      lead: 'Every write is recorded before it is sent, and is never sent twice.',
    }),
    tabs('status', visit.query.status ?? '', FILTERS),
    await feed(visit, 'GET /v1/actions', {
      empty: 'There are no such writes.',
      idsOf: (action) => [action.agentId],
      describe: (action, name) => ({
        title: code(action.tool),
        path: `/actions/${action.id}`,
        detail: [action.repository, name(action.agentId), askerOf(action), action.review?.reason],
        status: [reconcileButton(action), outcomeBadge(action)],
        at: action.createdAt,
      }),
    }),
  ];
}

/** @param {Visit} visit */
export function actionPage({ id, signal }) {
  return live(signal, () => api('GET /v1/actions/{id}', { id }), detailsOf);
}

/** @param {Api.Action} action */
async function detailsOf(action) {
  const { id, status, review, agentId, approvalId, retriedBy, url, error } = action;
  const name = await namer([agentId, review?.resolvedBy]);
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
        Status: outcomeBadge(action),
        Review: review && [badge(review.verdict), ' ', prose(review.reason)],
        'Resolved by': review?.resolvedBy && name(review.resolvedBy),
        Error: toolError(error),
        Result: url && external(url),
        Agent: agentInRun(name(agentId), action),
        'Asked by':
          action.personId && link(`/actions?personId=${action.personId}`, action.personName),
        'Approved by': action.decidedBy && (action.decidedByName ?? shortId(action.decidedBy)),
        Approval: idLink('approvals', approvalId),
        'Standing approval': action.standingApprovalId && code(shortId(action.standingApprovalId)),
        'Retried by': idLink('actions', retriedBy),
        Recorded: time(action.createdAt),
        ID: code(id),
      }),
    ),
    card('Input', value(action.input)),
    action.output !== null && card('Output', value(action.output)),
    isUnknown && action.verify && card('The read that would show it', value(action.verify)),
  ];
}

/** @param {string} id */
function resolve(id) {
  const verdicts = { '': 'Choose', happened: 'It happened', not_found: 'It did not happen' };
  /** @param {Api.Resolution} body */
  const submit = (body) => api('POST /v1/actions/{id}/resolve', { id, body }).then(redraw);
  dialog(
    'Resolve by hand',
    form({
      draft: id,
      buttons: [{ label: 'Resolve', submit }],
      fields: (f) => [
        f.select('verdict', 'What you found', verdicts, {
          required: true,
          hint: 'After this, the agent may send it again as a new call',
        }),
        f.area('reason', 'How you know', { attributes: { rows: 2 } }),
      ],
    }),
  );
}
