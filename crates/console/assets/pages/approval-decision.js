// The end of an approval's page: the form that decides it, or what was decided.

import { button } from '../action.js';
import { ApiError, api, hasCode } from '../api.js';
import { dialog } from '../dialog.js';
import { h } from '../dom.js';
import { form } from '../form/form.js';
import { redraw } from '../router.js';
import { capitalized, card, humanized, muted, notice } from '../ui.js';
import { whoWasFirst } from './outcomes.js';

/**
 * It is not an input, in which Enter would approve.
 * @param {import('../form/fields.js').Fields<Pick<Api.ApprovalDecision, 'reason'>>} f
 */
export const reasonField = (f) =>
  f.area('reason', 'Reason', {
    hint: 'Optional. The agent is told why you deny',
    attributes: { rows: 1 },
  });

/** @param {Api.Approval} approval */
export function decisionForm(approval) {
  const { id, scopes, coversRun, rights } = approval;
  const obstacle = rights?.reason && notice('warn', `${capitalized(rights.reason)}.`);
  if (!rights?.mayDeny) return card('Waiting for somebody else', obstacle);
  const offers = scopes.map(({ scope, label, description }) => ({
    value: scope,
    label,
    hint: description,
  }));
  /** @param {Api.ApprovalConsent} body */
  const approve = (body) =>
    settled(
      approval,
      api('POST /v1/approvals/{id}/approve', { id, body: { ...body, ...seen(approval) } }),
    );
  const forRun = 'Approving also lets this tool pass on this repository until the run ends.';
  const element = card(
    null,
    form({
      draft: id,
      buttons: [
        ...(rights.mayApprove ? [{ label: 'Approve', submit: approve }] : []),
        { label: 'Deny', style: 'danger', submit: denying(approval) },
      ],
      fields: (f) => [
        obstacle,
        rights.mayApprove && [
          rights.needsAnother && notice('warn', 'A second person must approve this after you.'),
          coversRun && notice('warn', forRun),
          f.radios('scope', 'What you approve', offers),
        ],
        reasonField(f),
      ],
    }),
  );
  element.classList.add('decision');
  element.dataset.key = id;
  return element;
}

/**
 * Whoever has read down to here learns what was decided, and by whom, without scrolling back.
 * @param {Api.Approval} approval
 * @param {Child} decided
 * @param {Child} onward
 */
export function decisionMade(approval, decided, onward) {
  const takeBack = () =>
    dialog(
      'Take this approval back?',
      form({
        draft: approval.id,
        buttons: [{ label: 'Take it back', style: 'danger', submit: denying(approval) }],
        fields: reasonField,
      }),
    );
  const isUnsent = approval.status === 'approved' && !approval.actionId && approval.rights?.mayDeny;
  return card(
    humanized(approval.status),
    decided && muted(decided, '.'),
    isUnsent &&
      muted(
        'Nothing has been sent yet. Until the agent goes on with its call, you can take this back.',
      ),
    h('div.actions', {}, onward, isUnsent && button('Take back', takeBack, 'danger')),
  );
}

/** @param {Api.Approval} approval */
const seen = ({ status }) => ({ expectedStatus: status });

/** @type {(approval: Api.Approval) => (body: Api.ApprovalDecision) => Promise<void>} */
const denying =
  (approval) =>
  ({ reason }) =>
    settled(
      approval,
      api('POST /v1/approvals/{id}/deny', { id: approval.id, body: { reason, ...seen(approval) } }),
    );

/**
 * Shows the approval as it is after this decision, or after the one that came first.
 * @param {Api.Approval} shown
 * @param {Promise<unknown>} deciding
 */
async function settled(shown, deciding) {
  try {
    await deciding;
  } catch (error) {
    if (!hasCode(error, 'approval_closed')) throw error;
    const { status, decision } = /** @type {Pick<Api.Approval, 'status' | 'decision'>} */ (
      error.details
    );
    redraw();
    const why =
      status === shown.status ? 'it has been sent meanwhile' : whoWasFirst(status, decision);
    const message = `${why}. Your decision changed nothing`;
    throw new ApiError(error.status, { code: error.code, message });
  }
  redraw();
}
