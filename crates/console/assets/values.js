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
  /** @param {[string, unknown]} entry */
  const entry = ([name, item]) => [h('dt', {}, code(name)), h('dd', {}, value(item))];
  return h('dl.facts', {}, Object.entries(data).map(entry));
}

/** @param {string} content */
function text(content) {
  if (content === '') return h('code.literal', {}, '""');
  if (/^[0-9a-f]{40}$/.test(content)) return code(content);
  const isShort = content.length <= LONGEST_INLINE_TEXT && !content.includes('\n');
  return h(isShort ? 'span.exact' : 'pre', {}, content);
}

/** @type {Partial<Record<string, string>>} */
const LINE_KINDS = { '+': 'added', '-': 'removed', '@': 'hunk', ' ': 'context', '\\': 'note' };

/** Header lines that tell a reader nothing beyond `diff --git`. An unusual mode is not among them. */
const REDUNDANT = /^(--- |\+\+\+ |index \S+( 100644)?$)/;

/**
 * Returns a function that draws a diff, or one page of it after another: files' patches as git
 * prints them, or commits with theirs. Colour only repeats the sign that each line keeps.
 */
export function diffReader() {
  /** What a text that starts with no line of git's is taken for, so that none of it is lost. */
  let part = 'message';
  let previous = '';
  /**
   * Content always has a sign or a margin, so only git's own lines can start a part.
   * @param {string} line
   */
  const kindOf = (line) => {
    if (/^(commit|diff) /.test(line)) {
      part = line.startsWith('commit') ? 'message' : 'header';
      return part === 'message' ? 'commit' : 'file';
    }
    if (line.startsWith('@@')) part = 'hunk';
    if (part === 'hunk' || line.startsWith('\\')) return LINE_KINDS[line.charAt(0)] ?? 'note';
    if (part === 'header') return !REDUNDANT.test(line) && part;
    return Boolean(line || previous) && part;
  };
  /** @param {string} line */
  const draw = (line) => {
    const kind = kindOf(line);
    previous = line;
    return kind && h(`div.${kind}`, {}, line);
  };
  /** @param {string} content Whole lines. */
  return (content) =>
    h(
      'pre.diff',
      {},
      content
        .replace(/\r?\n$/, '')
        .split(/\r?\n/)
        .map(draw),
    );
}
