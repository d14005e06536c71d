// Shows any JSON value whole: tool inputs, previews and results.

import { h } from './dom.js';
import { code } from './ui.js';

const LONGEST_INLINE_TEXT = 72;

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

/** A unified diff. Colour only repeats the sign that each line keeps. */
export function diff(content) {
  const kinds = { '+': 'added', '-': 'removed', '@': 'hunk', ' ': 'context' };
  let isInHunk = false;
  const line = (text, index, lines) => {
    const startsFile = text.startsWith('--- ') && lines[index + 2]?.startsWith('@@');
    isInHunk = text.startsWith('@@') || (isInHunk && !startsFile && !text.startsWith('diff '));
    return h(`div.${(isInHunk && kinds[text[0]]) || 'file'}`, {}, text);
  };
  return h('pre.diff', {}, content.replace(/\n$/, '').split('\n').map(line));
}
