// The one place that makes elements. Strings become text nodes, never markup.

import { splitAtHidden } from './hidden.js';

/** `h("a.button", {href}, "Open")`. Children that are null, undefined or false are left out. */
export function h(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on')) element.addEventListener(name.slice(2), value);
    else if (isGiven(value)) element.setAttribute(name, value === true ? '' : value);
  }
  return fill(element, children);
}

/** Replaces an element's children. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity).filter(isGiven)) {
    for (const node of child instanceof Node ? [child] : visible(String(child)))
      element.append(node);
  }
  return element;
}

function isGiven(value) {
  return value !== null && value !== undefined && value !== false;
}

function visible(text) {
  return splitAtHidden(text).map((piece, index) => (index % 2 ? codePoints(piece) : piece));
}

function codePoints(text) {
  const hex = (character) => character.codePointAt(0).toString(16).toUpperCase().padStart(4, '0');
  const names = [...text].map((character) => `U+${hex(character)}`);
  return h('mark.invisible', { title: 'Invisible characters' }, names.join(' '));
}
