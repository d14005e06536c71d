// What a change to a connection, an adapter or a Secret has taken from the agents that use it.

import { toast } from '../action.js';
import { api } from '../api.js';
import { dialog } from '../dialog.js';
import { nameOf } from '../names.js';
import { redraw } from '../router.js';
import { count, muted, notice, prose, rows } from '../ui.js';

const MOST_TOOLS_NAMED = 8;

/**
 * What it means for an agent that an adapter is disabled, where its tools do not show it.
 * @type {Partial<Record<import('./adapter-kinds.js').Adapter['object'], string>>}
 */
export const WHILE_DISABLED = {
  environment: 'Its environment is disabled, so its file and shell tools fail',
  tool_approval_hook: 'Its hook is disabled, so its approvals wait for a person',
  result_handler: 'Its result handler is disabled, and gets no artifacts or oversized results',
  secret_context: 'One of its secret contexts is disabled',
};

/**
 * @typedef {object} Nature
 * @property {string} [done] What happened, if not "Saved".
 * @property {boolean} [movesTools] Deferring schemas only moves tools behind a search.
 * @property {string} [ifDisabled] What it means for an agent if this disables the resource.
 */

/**
 * Makes a change, and says a plain "Saved" only if it took nothing from any agent.
 * @template Reply
 * @param {string} id
 * @param {() => Promise<Reply>} change
 * @param {Nature} nature
 */
export async function saveAndReport(id, change, nature = {}) {
  // A failure here must not stop the change, nor pass for the change's own.
  const look = () => api('GET /reach/{id}', { id }).catch(() => null);
  const before = await look();
  const reply = await change();
  const after = await look();
  redraw();
  report(before, after, nature);
  return reply;
}

/**
 * @param {Api.Reply<'GET /reach/{id}'> | null} before
 * @param {Api.Reply<'GET /reach/{id}'> | null} after
 * @param {Nature} nature
 */
function report(before, after, { done = 'Saved', ...nature }) {
  if (!before || !after)
    return toast(`${done}. What it changed for agents could not be checked.`, 'warn');
  const losses = before.agents.flatMap((had) => {
    const has = after.agents.find((each) => each.id === had.id) ?? had;
    const lost = lossOf(had, has, nature);
    return lost.length ? [{ ...had, lost }] : [];
  });
  if (!losses.length) return toast(`${done}.`);
  dialog(
    `${done}, and agents lost something`,
    notice('warn', `This change took something from ${count(losses.length, 'agent')}.`),
    rows(losses, (agent) => ({
      title: nameOf(agent),
      path: `/agents/${agent.id}`,
      detail: agent.lost,
    })),
    after.hasMore && muted('More agents use it than were checked.'),
  );
}

/**
 * @param {Api.AgentReach} had
 * @param {Api.AgentReach} has
 * @param {Nature} nature
 * @returns {Child[]}
 */
function lossOf(had, has, { movesTools, ifDisabled }) {
  /** @type {(before: string[] | null, after: string[] | null) => string[]} */
  const gone = (before, after) =>
    before && after ? before.filter((each) => !after.includes(each)) : [];
  const tools = movesTools ? [] : gone(had.tools, has.tools);
  const variables = gone(had.variables, has.variables);
  const names = [
    ...gone(had.repositories, has.repositories),
    ...(tools.length > MOST_TOOLS_NAMED ? [count(tools.length, 'tool')] : tools),
  ];
  const broken = has.failedAdapters.filter(
    ({ name }) => !had.failedAdapters.some((each) => each.name === name),
  );
  return [
    names.length > 0 && `Lost ${names.join(', ')}`,
    variables.length > 0 && `Its commands no longer get ${variables.join(', ')}`,
    gone(has.disabledAdapters, had.disabledAdapters).length > 0 && ifDisabled,
    had.tools && !has.tools && 'Its adapters no longer answer in time',
    ...broken.map(({ name, reason }) => [`${name} gives no tools. `, prose(reason)]),
  ].filter(Boolean);
}
