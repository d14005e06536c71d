// @ts-nocheck
// Shows any JSON value whole: tool inputs, previews and results.

import { h } from './dom.js';
import { code } from './ui.js';

const LONGEST_INLINE_TEXT = 72;

/** @type {(data: unknown) => HTMLElement} */
export function value(data) {
  if (typeof data === 'string') return text(data);
  if (data === null || typeof data !== 'object' || !Object.keys(data).length) {
    return h('code.literal', {}, JSON.stringify(data));
  }
  if (Array.isArray(data))
    return h(
      'ul.values',
      {},
      data.map((item) => h('li', {}, value(item))),
    );
  const entry = ([name, item]) => [h('dt', {}, code(name)), h('dd', {}, value(item))];
  return h('dl.facts', {}, Object.entries(data).map(entry));
}

function text(content) {
  if (content === '') return h('code.literal', {}, '""');
  if (/^[0-9a-f]{40}$/.test(content)) return code(content);
  const isShort = content.length <= LONGEST_INLINE_TEXT && !content.includes('\n');
  return h(isShort ? 'span.exact' : 'pre', {}, content);
}

const LINE_KINDS = { '+': 'added', '-': 'removed', '@': 'hunk', ' ': 'context', '\\': 'note' };

/** Header lines that tell a reader nothing beyond `diff --git`. An unusual mode is not among them. */
const REDUNDANT = /^(--- |\+\+\+ |index \S+( 100644)?$)/;

/** Files' patches as git prints them, or commits with theirs. Colour only repeats the sign that each line keeps. */
export function diff(content) {
  const lines = content.replace(/\r?\n$/, '').split(/\r?\n/);
  const kinds = kindsOf(lines);
  const line = (text, index) => kinds[index] && h(`div.${kinds[index]}`, {}, text);
  return h('pre.diff', {}, lines.map(line));
}

/** Content always has a sign or a margin, so only git's own lines can start a part. */
function kindsOf(lines) {
  let part;
  return lines.map((text, index) => {
    if (/^(commit|diff) /.test(text)) {
      part = text.startsWith('commit') ? 'message' : 'header';
      return part === 'message' ? 'commit' : 'file';
    }
    if (text.startsWith('@@')) part = 'hunk';
    if (part === 'hunk' || text.startsWith('\\')) return LINE_KINDS[text[0]] ?? 'note';
    if (part === 'header') return !REDUNDANT.test(text) && part;
    return Boolean(text || lines[index - 1]) && part;
  });
}
