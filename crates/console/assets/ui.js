// The components that screens are made of.

import { ROOT } from './api.js';
import { fill, h } from './dom.js';
import { here } from './router.js';

const TOAST_MS = 6000;

const TONES = {
  good: 'ready approved completed success passed passing active happened added',
  warn: 'pending awaiting_approval action_required outcome_unknown inconclusive added_then_removed',
  bad: 'denied failed failure failing error revoked removed',
  busy: 'running in_flight',
};

export const capitalized = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** `headSha` and `head_sha` become "Head SHA". */
export function humanized(name) {
  const words = name.replace(/(?<=[a-z])(?=[A-Z])|_/g, ' ').toLowerCase();
  return capitalized(words.replace(/\b(sha|url|id)\b/g, (word) => word.toUpperCase()));
}

export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

export const code = (text) => h('code', {}, text);

/** One of our own messages, with what stands in backticks set as code. */
export function prose(message) {
  const sentence = capitalized(message).replace(/[^.?]$/, '$&.');
  return sentence.split('`').map((piece, index) => (index % 2 ? code(piece) : piece));
}

export const toolError = (error) => error && [code(error.code), ' ', prose(error.message)];

export const link = (path, ...label) => h('a', { href: ROOT + path }, label);

/** A page elsewhere. Anything but a web address stays text. */
export function external(url, label = url) {
  return /^https?:\/\//.test(url) ? h('a', { href: url, target: '_blank' }, label) : label;
}

export function time(timestamp) {
  const date = new Date(timestamp);
  const format = { month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' };
  const text = date.toLocaleString('en', format).replace(/\s/g, ' ');
  return h('time', { datetime: timestamp, title: date.toString() }, text);
}

export function badge(status, label = humanized(status)) {
  const tone = Object.keys(TONES).find((name) => TONES[name].split(' ').includes(status));
  return h(`span.badge.${tone ?? 'plain'}`, {}, label);
}

export const notice = (tone, ...content) => h(`div.notice.${tone}`, {}, content);

export const muted = (...content) => h('p.muted', {}, content);

/** A screen's heading. `parent` is the `[path, label]` of the list that it belongs to. */
export function header(title, { lead, parent, actions } = {}) {
  return h(
    'header.heading',
    {},
    parent && h('nav.parent', { 'aria-label': 'Back' }, link(...parent)),
    h('div', {}, h('h1', { tabindex: -1 }, title), lead && h('p.lead', {}, lead)),
    actions && h('div.actions', {}, actions),
  );
}

export const card = (title, ...content) =>
  h('section.card', {}, title && h('h2', {}, title), content);

/** Labelled values. Those that are missing are left out. */
export function facts(entries) {
  const given = Object.entries(entries).filter(([, value]) => value || value === 0);
  return h(
    'dl.facts',
    {},
    given.map(([label, value]) => [h('dt', {}, label), h('dd', {}, value)]),
  );
}

export function toast(message, tone = 'good') {
  const element = h(`div.toast.${tone}`, {}, prose(message));
  document.getElementById('toasts').replaceChildren(element);
  setTimeout(() => element.remove(), TOAST_MS);
}

/** Runs `work` unless `control` is already busy with it. The control keeps the focus. */
export async function whileBusy(control, work) {
  if (control.ariaBusy) return;
  control.ariaBusy = 'true';
  try {
    await work();
  } finally {
    control.ariaBusy = null;
  }
}

/** `style` is "primary", "danger" or "quiet". */
export function button(label, action, style = 'plain') {
  const onclick = () => whileBusy(element, action).catch((error) => toast(error.message, 'bad'));
  const element = h(`button.${style}`, { type: 'button', onclick }, label);
  return element;
}

/** Text to paste elsewhere. */
export function snippet(label, text) {
  const block = h('pre', {}, text);
  const copy = button(
    'Copy',
    () => {
      getSelection().selectAllChildren(block);
      // Unlike the clipboard API, this also works on a plain http address.
      if (document.execCommand('copy')) fill(copy, 'Copied');
    },
    'quiet',
  );
  return h('figure.snippet', {}, h('figcaption', {}, h('span', {}, label), copy), block);
}

/** Opens a modal dialog, which Escape closes. */
export function dialog(title, ...content) {
  const close = h('button.quiet', { type: 'button', onclick: () => element.close() }, 'Close');
  const onclose = () => element.remove();
  const element = h('dialog', { 'aria-label': title, onclose }, h('h2', {}, title), content, close);
  document.querySelector('.toast')?.remove();
  document.body.append(element);
  element.showModal();
  return element;
}

/** A list. `describe` gives an item's `{title, path, detail, status, at, actions}`. */
export function rows(items, describe, emptyText) {
  if (!items.length) return h('p.empty', {}, emptyText);
  const row = ({ title, path, detail = [], status, at, actions }) =>
    h(
      path ? 'li.linked' : 'li',
      {},
      h(
        'div.subject',
        {},
        h('div.title', {}, path ? link(path, title) : title),
        h(
          'div.detail',
          {},
          detail.filter(Boolean).map((part) => h('span', {}, part)),
        ),
      ),
      h('div.aside', {}, status, at && time(at), actions),
    );
  return h('ul.rows', {}, items.map(describe).map(row));
}

/** Links that set one parameter of the query. */
export function tabs(name, current, labels) {
  const tab = ([value, label]) =>
    h(
      'a',
      { href: `${ROOT}${here()}?${name}=${value}`, 'aria-current': value === current && 'true' },
      label,
    );
  return h('nav.tabs', { 'aria-label': 'Filter' }, Object.entries(labels).map(tab));
}
