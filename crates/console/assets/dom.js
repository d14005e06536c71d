// The one place that makes elements. Strings become text nodes, never markup.

import { splitAtHidden } from './hidden.js';

/**
 * `h("a.button", {href}, "Open")`. Children that are null, undefined or false are left out.
 * @template {string} Selector
 * @param {Selector} selector
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function h(selector, attributes = {}, ...children) {
  const [tag = '', ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  setAttributes(element, attributes);
  return /** @type {ElementOf<Selector>} */ (fill(element, children));
}

/**
 * A function is a listener, as in `onclick`.
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === 'function') element.addEventListener(name.slice('on'.length), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? '' : String(value));
  }
}

/**
 * Replaces an element's children.
 * @template {Element} Parent
 * @param {Parent} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  const nodes = nodesOf(children);
  element.replaceChildren();
  for (const node of nodes) element.append(node);
  return element;
}

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export const findAll = (selector, within = document) =>
  /** @type {HTMLElement[]} */ ([...within.querySelectorAll(selector)]);

/**
 * @param {string} selector
 * @param {ParentNode} within
 * @returns {HTMLElement | null}
 */
export const find = (selector, within = document) => within.querySelector(selector);

/** @param {unknown} value */
function isGiven(value) {
  return value !== null && value !== undefined && value !== false;
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodesOf(child) {
  if (Array.isArray(child)) return child.flatMap(nodesOf);
  if (child instanceof Node) return [child];
  if (!isGiven(child)) return [];
  return splitAtHidden(String(child)).map((piece, index) => (index % 2 ? marked(piece) : piece));
}

/** @param {string} text */
function marked(text) {
  const names = Array.from(text, (character) => {
    const hex = (character.codePointAt(0) ?? 0).toString(16);
    return `U+${hex.toUpperCase().padStart(4, '0')}`;
  });
  return h('mark.invisible', { title: 'Invisible characters' }, names.join(' '));
}
