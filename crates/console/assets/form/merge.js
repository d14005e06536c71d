// Two people's edits of one list, put together row by row.

import { isSame } from './changes.js';

/**
 * @typedef {object} MergedRow
 * @property {Values} item
 * @property {Values} [covers] Their values of the fields that both changed.
 * @property {string} [warning]
 *
 * @typedef {Map<string, Values>} Rows By their identities, in order.
 */

const REMOVED_BY_THEM = 'Someone else has removed this. Saving puts it back.';
const REMOVED_BY_ME = 'You removed this, but someone else has changed it, so it is back.';
const BOTH_REPLACED = 'Someone else has changed or removed a row that you changed or removed too.';
const BOTH_ORDERED = 'Someone else has put these in another order. Saving keeps yours.';

/**
 * Whatever of their change the result does not hold comes with a warning.
 * @param {{ base: Values[], mine: Values[], theirs: Values[] }} lists
 * @param {string} [identifiedBy] A field that tells rows apart. Without one, the whole row does.
 */
export function mergeLists(lists, identifiedBy) {
  const base = identified(lists.base, identifiedBy);
  const mine = identified(lists.mine, identifiedBy);
  const theirs = identified(lists.theirs, identifiedBy);
  const isMyOrder = !agreeOnOrder(base, mine);
  const order = isMyOrder ? interleaved(mine, theirs) : interleaved(theirs, mine);
  const haveAdded = [...mine.keys()].some((id) => !base.has(id) && !theirs.has(id));
  const warnings = [
    haveAdded && [...base.keys()].some((id) => !mine.has(id) && !theirs.has(id)) && BOTH_REPLACED,
    isMyOrder && !agreeOnOrder(base, theirs) && !agreeOnOrder(mine, theirs) && BOTH_ORDERED,
  ];
  return {
    rows: order.flatMap((id) => mergeRow(base.get(id), mine.get(id), theirs.get(id)) ?? []),
    warnings: warnings.filter((each) => each !== false),
  };
}

/**
 * @param {Values | undefined} base
 * @param {Values | undefined} mine
 * @param {Values | undefined} theirs
 * @returns {MergedRow | undefined}
 */
function mergeRow(base, mine, theirs) {
  if (!mine || !theirs) {
    const item = mine ?? theirs;
    if (!item || isSame(item, base)) return undefined;
    return { item, warning: base && (mine ? REMOVED_BY_THEM : REMOVED_BY_ME) };
  }
  /** @type {Values} */
  const covers = {};
  const item = { ...theirs };
  for (const key of Object.keys({ ...base, ...mine })) {
    if (isSame(base?.[key], mine[key]) || isSame(theirs[key], mine[key])) continue;
    item[key] = mine[key];
    if (!isSame(base?.[key], theirs[key])) covers[key] = theirs[key];
  }
  return { item, covers };
}

/** @type {(items: Values[], identifiedBy?: string) => Rows} */
function identified(items, identifiedBy) {
  /** @type {Rows} */
  const rows = new Map();
  for (const item of items) {
    const whole = Object.entries(item).filter(([, value]) => value !== undefined);
    let id = JSON.stringify(identifiedBy ? [item[identifiedBy]] : whole.sort());
    while (rows.has(id)) id += '+';
    rows.set(id, item);
  }
  return rows;
}

/** @type {(one: Rows, other: Rows) => boolean} */
const agreeOnOrder = (one, other) =>
  isSame(
    [...one.keys()].filter((id) => other.has(id)),
    [...other.keys()].filter((id) => one.has(id)),
  );

/**
 * The order of `leading`, with each row that only `other` has just before its successor there.
 * @type {(leading: Rows, other: Rows) => string[]}
 */
function interleaved(leading, other) {
  const order = [...leading.keys()];
  let place = order.length;
  for (const id of [...other.keys()].reverse()) {
    if (leading.has(id)) place = order.indexOf(id);
    else order.splice(place, 0, id);
  }
  return order;
}
