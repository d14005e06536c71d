// The order and the filter of the queue, which the inbox and "Next waiting" share.

import { pageOf } from '../api.js';
import { shortId } from '../names.js';
import { go } from '../router.js';

/** As many as one request may decide. */
export const PAGE = 100;

/** It outlasts the inbox, so that coming back from an approval finds the same rows. */
export const filter = { text: '' };

/** @param {{ agentName: string | null, agentId: string }} approval */
export const agentOf = ({ agentName, agentId }) => agentName ?? shortId(agentId);

/** @param {Api.ApprovalSummary} approval */
export function passesFilter(approval) {
  const { summary, excerpt, tool, repository, branch, personName, onBehalfOf } = approval;
  const asker = personName ?? onBehalfOf;
  const parts = [summary, excerpt, tool, repository, branch, asker, agentOf(approval)];
  const text = parts.join(' ').toLowerCase();
  const words = filter.text.toLowerCase().split(/\s+/);
  return words.every((word) => text.includes(word));
}

/**
 * @template {{ threadId: string }} Item
 * @param {Item[]} approvals
 */
export const byWork = (approvals) => [...Map.groupBy(approvals, (it) => it.threadId).values()];

/**
 * Opens the waiting approval that follows `current` in the inbox, or the inbox if there is none.
 * @param {Pick<Api.Approval, 'id' | 'threadId'>} current
 * @param {AbortSignal} signal
 */
export async function openNext(current, signal) {
  const { data } = await pageOf('GET /v1/approvals/summaries', { status: 'pending', limit: PAGE });
  const others = data.filter(
    (each) => each.id !== current.id && each.rights?.mayApprove && passesFilter(each),
  );
  const queue = byWork([current, ...others].sort((a, b) => (a.id < b.id ? -1 : 1))).flat();
  const next = queue[(queue.indexOf(current) + 1) % queue.length];
  if (!signal.aborted) go(next && next !== current ? `/approvals/${next.id}` : '/approvals');
}
