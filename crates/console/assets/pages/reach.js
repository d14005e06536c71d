// What a change to a connection, an adapter or a Secret has taken from the agents that use it.

import { toast } from '../action.js';
import { api } from '../api.js';
import { dialog } from '../dialog.js';
import { nameOf } from '../names.js';
import { redraw } from '../router.js';
import { count, muted, notice, prose, rows } from '../ui.js';

/**
 * Makes a change, and says "Saved" only if it cost no agent a repository or a tool.
 * @param {string} id
 * @param {() => Promise<unknown>} change
 * @param {{ movesTools?: boolean }} nature Deferring schemas only moves tools behind a search.
 */
export async function saveAndReport(id, change, { movesTools = false } = {}) {
  // A failure here must not stop the change, nor pass for the change's own.
  const look = () => api('GET /reach/{id}', { id }).catch(() => null);
  const before = await look();
  await change();
  const after = await look();
  redraw();
  if (!before || !after)
    return toast('Saved. What it changed for agents could not be checked.', 'warn');
  const losses = before.agents.flatMap((had) => {
    const has = after.agents.find((each) => each.id === had.id) ?? had;
    const lost = lossOf(had, has, movesTools);
    return lost.length ? [{ ...had, lost }] : [];
  });
  if (!losses.length) return toast('Saved.');
  dialog(
    'Saved, and agents lost something',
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
 * @param {boolean} movesTools
 * @returns {Child[]}
 */
function lossOf(had, has, movesTools) {
  /** @type {(before: string[] | null, after: string[] | null) => string[]} */
  const gone = (before, after) =>
    before && after ? before.filter((each) => !after.includes(each)) : [];
  const names = [
    ...gone(had.repositories, has.repositories),
    ...(movesTools ? [] : gone(had.tools, has.tools)),
  ];
  const broken = has.failedAdapters.filter(
    ({ name }) => !had.failedAdapters.some((each) => each.name === name),
  );
  return [
    names.length > 0 && `Lost ${names.join(', ')}`,
    had.tools && !has.tools && 'Its adapters no longer answer in time',
    ...broken.map(({ name, reason }) => [`${name} gives no tools. `, prose(reason)]),
  ].filter(Boolean);
}
