// The standing approvals that are in force, and withdrawing one.

import { button, toast } from '../action.js';
import { api } from '../api.js';
import { confirm } from '../dialog.js';
import { feed } from '../live.js';
import { askerOf, shortId } from '../names.js';
import { redraw } from '../router.js';
import { code, time } from '../ui.js';
import { agentOf } from './queue.js';

/** @param {Visit} visit */
export function standingApprovals(visit) {
  return feed(visit, 'GET /v1/standing-approvals', {
    filters: { ...visit.query, status: null },
    empty: 'None is in force. Approving more than a single call makes one.',
    describe: describeStanding,
  });
}

/**
 * @param {Api.StandingApproval} standing
 * @returns {Row}
 */
export function describeStanding(standing) {
  const { id, scope, tool, branch, repository, expiresAt } = standing;
  const withdraw = () =>
    confirm(
      'Withdraw this standing approval?',
      'The calls that it covers ask again from now on. The call that it was made for keeps its own approval',
      'Withdraw',
      async () => {
        await api('DELETE /v1/standing-approvals/{id}', { id });
        redraw();
        toast('Withdrawn.');
      },
    );
  return {
    title: [
      scope === 'triage' ? 'Triage' : code(branch ?? tool),
      repository && ` in ${repository}`,
    ],
    path: `/approvals/${standing.approvalId}`,
    excerpt: standing.description,
    detail: [
      agentOf(standing),
      askerOf(standing),
      `approved by ${standing.approvedByName ?? shortId(standing.approvedBy)}`,
      expiresAt && ['ends ', time(expiresAt)],
      code(shortId(id)),
    ],
    actions: button('Withdraw', withdraw),
  };
}
