// What became of a call or a write, said the same way on every screen.

import { valueAt } from '../form/changes.js';
import { badge } from '../ui.js';

/**
 * A write that was ruled out keeps its status, and is shown by its verdict.
 * @param {{ status: string, verdict?: Api.Verdict | null }} write
 */
export const stateOf = ({ status, verdict }) =>
  status === 'outcome_unknown' && verdict === 'not_found' ? 'ruled_out' : status;

/**
 * A command that ran to its end is `completed`, whatever it exited with.
 * @param {{ status: string, verdict?: Api.Verdict | null, output?: unknown }} call
 */
export function outcomeBadge(call, exitCode = valueAt(call.output, 'exitCode')) {
  const hasFailed = call.status === 'completed' && typeof exitCode === 'number' && exitCode !== 0;
  return hasFailed ? badge('failed', `Exited with ${exitCode}`) : badge(stateOf(call));
}
