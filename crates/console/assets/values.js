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

const LINE_KINDS = { '+': 'added', '-': 'removed', '@': 'hunk', ' ': 'context', '\\': 'note' };

/** A unified diff, or commits with theirs. Colour only repeats the sign that each line keeps. */
export function diff(content) {
  // Without git's headings, a file starts at its two names.
  const isGit = /^(commit|diff) /.test(content);
  // What the line belongs to: a commit's "message", a file's "header", or a "hunk".
  let part = 'header';
  const kindOf = (text, index, lines) => {
    const startsPlainFile = text.startsWith('--- ') && lines[index + 1]?.startsWith('+++ ');
    if (text.startsWith('commit ')) part = 'message';
    else if (text.startsWith('diff ') || (startsPlainFile && !isGit)) part = 'header';
    else if (text.startsWith('@@')) part = 'hunk';
    if (/^(commit|diff) /.test(text)) return part === 'message' ? 'commit' : 'file';
    if (part === 'hunk') return LINE_KINDS[text[0]] ?? 'note';
    return part === 'header' && !isGit ? 'file' : part;
  };
  const line = (text, ...place) => h(`div.${kindOf(text, ...place)}`, {}, text);
  return h('pre.diff', {}, content.replace(/\n$/, '').split('\n').map(line));
}
