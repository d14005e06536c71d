// What became of a call or a write, said the same way on every screen.

import { valueAt } from '../form/changes.js';
import { shortId } from '../names.js';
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

/** @param {Pick<Api.Decision, 'by' | 'byName'>} decision */
export const deciderOf = ({ by, byName }) => byName ?? shortId(by);

/**
 * Why an approval could not be decided, for the person who came second.
 * @param {Api.ApprovalStatus} status
 * @param {Api.Decision | null} decision
 */
export function whoWasFirst(status, decision) {
  if (status === 'expired' || !decision) return `it is ${status} now`;
  return `it was already ${status}, by ${deciderOf(decision)}`;
}

const VERBS = { allow: 'allows', ask: 'asks', deny: 'denies' };

/**
 * People count rules from 1, as the editor does.
 * @param {Api.DecidingRule} rule
 */
export function ruleInWords({ index, then, reason, fault }) {
  const why = fault ?? reason;
  const verb = fault ? 'could not be evaluated' : VERBS[then];
  return `rule ${index + 1} ${verb}${why ? `: ${why}` : ''}`;
}

/**
 * The rule and the consent that an audit entry rests on.
 * @param {Api.AuditEntry} entry
 * @param {(id: string) => string} name
 */
export function groundsOf({ kind, rule, standingApprovalId, decidedBy }, name) {
  const standing = standingApprovalId && `standing approval ${shortId(standingApprovalId)}`;
  const who = decidedBy && name(decidedBy);
  const consent =
    standing && who && kind === 'tool_call'
      ? [`under ${standing}, by ${who}`]
      : [standing, who && `decided by ${who}`];
  return [rule && ruleInWords(rule), ...consent].flatMap((each) => each ?? []);
}
