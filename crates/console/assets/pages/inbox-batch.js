// Deciding many approvals at once. The dialog lists exactly those that its button decides.

import { toast } from '../action.js';
import { api } from '../api.js';
import { dialog } from '../dialog.js';
import { h } from '../dom.js';
import { form } from '../form/form.js';
import { redraw } from '../router.js';
import { capitalized, count, notice, prose, rows } from '../ui.js';
import { reasonField } from './approval-decision.js';
import { whoWasFirst } from './outcomes.js';
import { agentOf } from './queue.js';

/** @param {Api.ApprovalSummary[]} chosen */
export async function approveMany(chosen) {
  const flags = await Promise.all(chosen.map(needsReading));
  const plain = chosen.filter((_, index) => !flags[index]);
  const leftOut = chosen.length - plain.length;
  const caution =
    leftOut > 0 &&
    notice(
      'warn',
      `This leaves out ${count(leftOut, 'request')} that must be read first, such as a merge or one with a warning. Open each to approve it.`,
    );
  if (plain.length) ask('approve', plain, caution);
  else dialog('Nothing to approve at once', caution);
}

/** @param {Api.ApprovalSummary[]} chosen */
export const denyMany = (chosen) => ask('deny', chosen, null);

/**
 * What no standing approval could cover, such as a merge or a takeover, is not approved among many
 * either. That a branch's commits hold a secret is said only in the approval itself.
 * @param {Api.ApprovalSummary} approval
 */
async function needsReading({ id, warning, scopes, branch }) {
  if (warning || scopes.length === 1) return true;
  if (!branch) return false;
  return Boolean((await api('GET /v1/approvals/{id}', { id })).preview.publishesSecret);
}

/**
 * @param {'approve' | 'deny'} decision
 * @param {Api.ApprovalSummary[]} approvals
 * @param {Child} caution
 */
function ask(decision, approvals, caution) {
  const isApproving = decision === 'approve';
  const verb = capitalized(decision);
  /** @param {Pick<Api.ApprovalBatch, 'reason'>} body */
  const submit = async (body) => {
    const ids = approvals.map(({ id }) => id);
    const { data } = await api('POST /v1/approvals/decide', { body: { ...body, ids, decision } });
    redraw();
    report(isApproving ? 'Approved' : 'Denied', approvals, data);
  };
  dialog(
    `${verb} ${count(approvals.length, 'request')}?`,
    caution,
    rows(approvals, (each) => ({
      title: each.summary,
      excerpt: each.excerpt,
      detail: [agentOf(each), isApproving && each.scopes[0]?.description],
    })),
    form({
      draft: `approvals/${decision}`,
      buttons: [{ label: `${verb} these`, style: isApproving ? 'primary' : 'danger', submit }],
      fields: reasonField,
    }),
  );
}

/**
 * @param {string} done
 * @param {Api.ApprovalSummary[]} approvals
 * @param {Api.ApprovalResult[]} results In the same order.
 */
function report(done, approvals, results) {
  const missed = results.flatMap(({ error, status, decision }, index) => {
    if (!error) return [];
    const why = status ? whoWasFirst(status, decision) : error.message;
    return h('li', {}, h('strong', {}, approvals[index]?.summary), ': ', prose(why));
  });
  const tally = `${done} ${count(results.length - missed.length, 'request')}.`;
  if (missed.length) toast([tally, ' Not changed:', h('ul', {}, missed)], 'warn');
  else toast(tally);
}
