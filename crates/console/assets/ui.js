// The components that only show something. Those that act are in `action.js` and `dialog.js`.

import { ROOT } from './api.js';
import { h } from './dom.js';
import { here } from './router.js';

const TONES = {
  good: 'ready approved completed success passed passing enabled happened added',
  warn: 'pending awaiting_approval action_required outcome_unknown inconclusive added_then_removed',
  bad: 'denied failed failure failing error revoked removed',
  busy: 'running in_flight',
};

/** @param {string} text */
export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/**
 * `headSha` and `head_sha` become "Head SHA".
 * @param {string} name
 */
export function humanized(name) {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();
  return capitalized(words.replace(/\b(sha|url|id)\b/g, (word) => word.toUpperCase()));
}

/** @type {(number: number, one: string, many?: string) => string} */
export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

/** @param {Child} text */
export const code = (text) => h('code', {}, text);

/**
 * Sets what stands in backticks as code.
 * @param {string} text
 */
export const withCode = (text) =>
  text.split('`').map((piece, index) => (index % 2 ? code(piece) : piece));

/**
 * One of our own messages, as a sentence. A name at its start, such as `acme/app`, keeps its case.
 * @param {string} message
 */
export function prose(message) {
  const startsWithName = /^[a-z]*(?:[\d_/]|[.-]\w)/i.test(message);
  return withCode((startsWithName ? message : capitalized(message)).replace(/[^.?]$/, '$&.'));
}

/** @param {{ code: string, message: string } | null | undefined} error */
export const toolError = (error) => error && [code(error.code), ' ', prose(error.message)];

/** @type {(path: string, ...label: Child[]) => HTMLElement} */
export const link = (path, ...label) => h('a', { href: ROOT + path }, label);

/**
 * A page elsewhere. Anything but a web address stays text.
 * @param {string} url
 * @param {Child} label
 */
export function external(url, label = url) {
  return /^https?:\/\//.test(url) ? h('a', { href: url, target: '_blank' }, label) : label;
}

/**
 * In the reader's time zone, with the year unless it is this one.
 * @param {string} timestamp
 */
export function time(timestamp) {
  const date = new Date(timestamp);
  const text = date.toLocaleString('en', {
    year: date.getFullYear() === new Date().getFullYear() ? undefined : 'numeric',
    month: 'short',
    day: 'numeric',
    hour: 'numeric',
    minute: '2-digit',
  });
  return h('time', { datetime: timestamp, title: date.toString() }, text.replace(/\s/g, ' '));
}

/** @param {string} status Gives the colour, and the words unless there is a `label`. */
export function badge(status, label = humanized(status)) {
  const tone = Object.entries(TONES).find(([, statuses]) => statuses.split(' ').includes(status));
  return h(`span.badge.${tone?.[0] ?? 'plain'}`, {}, label);
}

/** @type {(tone: Tone, ...content: Child[]) => HTMLElement} */
export const notice = (tone, ...content) => h(`div.notice.${tone}`, {}, content);

/** @param {Child[]} content */
export const muted = (...content) => h('p.muted', {}, content);

/**
 * A screen's heading. `parent` is the path and label of the list that it belongs to.
 * @param {Child} title
 * @param {{ lead?: Child, parent?: [string, string], actions?: Child }} parts
 */
export function header(title, { lead, parent, actions } = {}) {
  return h(
    'header.heading',
    {},
    parent && h('nav.parent', { 'aria-label': 'Back' }, link(...parent)),
    h('div', {}, h('h1', { tabindex: -1 }, title), lead && h('p.lead', {}, lead)),
    actions && h('div.actions', { 'data-key': 'heading' }, actions),
  );
}

/** @type {(title: Child, ...content: Child[]) => HTMLElement} */
export const card = (title, ...content) =>
  h('section.card', {}, title && h('h2', {}, title), content);

/**
 * Labelled values. Those that are missing are left out.
 * @param {Record<string, Child>} entries
 */
export function facts(entries) {
  const given = Object.entries(entries).filter(([, value]) => value || value === 0);
  return h(
    'dl.facts',
    {},
    given.map(([label, value]) => [h('dt', {}, label), h('dd', {}, value)]),
  );
}

/**
 * A list. An item's `id` lets a row be told from the one that takes its place.
 * @template {object} Item
 * @param {Item[]} items
 * @param {(item: Item) => Row} describe
 * @param {Child} [emptyText]
 */
export function rows(items, describe, emptyText) {
  if (!items.length) return h('p.empty', {}, emptyText);
  /** @param {Item} item */
  const row = (item) => {
    const { choice, title, path, excerpt, detail = [], status, at, actions } = describe(item);
    const parts = detail.filter(Boolean).map((part) => h('span', {}, part));
    return h(
      path ? 'li.linked' : 'li',
      { 'data-key': 'id' in item && String(item.id) },
      choice,
      h(
        'div.subject',
        {},
        h('div.title', {}, path ? link(path, title) : title),
        excerpt && h('div.excerpt', {}, excerpt),
        h('div.detail', {}, parts),
      ),
      h('div.aside', {}, status, at && time(at), actions),
    );
  };
  return h('ul.rows', {}, items.map(row));
}

/**
 * Links that set one parameter of the query.
 * @param {string} name
 * @param {string} current
 * @param {Record<string, string>} labels
 */
export function tabs(name, current, labels) {
  const links = Object.entries(labels).map(([value, label]) =>
    h(
      'a',
      { href: `${ROOT}${here()}?${name}=${value}`, 'aria-current': value === current && 'true' },
      label,
    ),
  );
  return h('nav.tabs', { 'aria-label': 'Filter' }, links);
}
