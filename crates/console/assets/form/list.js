// A field that holds a list of objects, with a row of fields for each.

import { button } from '../action.js';
import { fill, find, h } from '../dom.js';
import { isObject } from './changes.js';
import { clashWith, fieldsIn, valuesOf, warning } from './field.js';
import { mergeLists } from './merge.js';

/**
 * @template Item
 * @typedef {object} Items
 * @property {() => Item[]} read
 * @property {(items: Item[], place?: number) => void} insert With no place, they go last.
 */

/**
 * Each row keeps the fields of its item that it does not show.
 * @param {string} addLabel
 * @param {(item: Values) => Child} fieldsOf
 * @param {{ isOrdered?: boolean, identifiedBy?: string }} nature
 */
export function listRows(addLabel, fieldsOf, { isOrdered, identifiedBy }) {
  const rows = h(isOrdered ? 'div.stack.ordered' : 'div.stack');
  /** @type {WeakMap<Element, Values>} */
  const items = new WeakMap();
  const announce = () => rows.dispatchEvent(new Event('input', { bubbles: true }));
  /** @param {Values} item */
  const row = (item) => {
    const remove = () => {
      element.remove();
      add.focus();
      announce();
    };
    // The neighbour moves, since an element that is moved loses the focus.
    const raise = () =>
      element.previousElementSibling && element.after(element.previousElementSibling);
    const lower = () => element.nextElementSibling && element.before(element.nextElementSibling);
    /** @type {(label: string, move: () => unknown) => HTMLElement} */
    const mover = (label, move) =>
      button(
        label,
        () => {
          move();
          element.scrollIntoView({ block: 'nearest' });
          announce();
        },
        'quiet',
      );
    const controls = [
      isOrdered && [mover('Move up', raise), mover('Move down', lower)],
      button('Remove', remove, 'quiet'),
    ];
    /** @type {HTMLElement} */
    const element = h('div.list-row', {}, fieldsOf(item), h('div.actions', {}, controls));
    items.set(element, item);
    return element;
  };
  /** @type {(added: unknown[], place?: number) => void} */
  const insert = (added, place = rows.children.length) => {
    const [next, made] = [rows.children[place] ?? null, added.filter(isObject).map(row)];
    for (const element of made) rows.insertBefore(element, next);
    if (made[0]) find('input, select, textarea', made[0])?.focus();
    announce();
  };
  const add = button(addLabel, () => insert([{}]));
  /** @param {unknown} all */
  const show = (all) => fill(rows, objectsOf(all).map(row));
  const read = () => [...rows.children].map((each) => ({ ...items.get(each), ...valuesOf(each) }));
  /** @param {import('./merge.js').MergedRow} merged */
  const markedRow = ({ item, covers = {}, warning: words }) => {
    const element = row(item);
    const theirs = fieldsIn(row({ ...item, ...covers }));
    for (const [index, field] of fieldsIn(element).entries()) {
      if (field.name in covers && theirs[index]) field.element.append(clashWith(theirs[index]));
    }
    if (words) element.firstElementChild?.append(warning(words));
    return element;
  };
  /** @type {import('./field.js').Field['retype']} */
  const retype = (now, was) => {
    const lists = { base: objectsOf(was), mine: objectsOf(now), theirs: read() };
    const merged = mergeLists(lists, identifiedBy);
    fill(rows, merged.rows.map(markedRow));
    rows.after(...merged.warnings.map((words) => warning(words)));
  };
  return { rows, add, show, read, insert, retype };
}

/** @param {unknown} list */
const objectsOf = (list) => [list].flat().filter(isObject);
