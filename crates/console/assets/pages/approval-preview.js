// What the gateway found out about a write. A field that has no special form here is still shown.

import { button } from '../action.js';
import { api } from '../api.js';
import { fill, find, h } from '../dom.js';
import { badge, card, code, count, external, facts, humanized, muted, notice } from '../ui.js';
import { diffReader, value } from '../values.js';

/**
 * @typedef {{ sha: string, subject: string, author: string }} Commit
 * @typedef {{ path: string, previousPath?: string | null, status: string }} ChangedFile
 * @typedef {{ name: string, state: string }} Check
 *
 * @typedef {object} Preview The fields that have a form of their own.
 * @property {unknown} [title]
 * @property {string} [url]
 * @property {Check[]} [checks]
 * @property {Commit[]} [commits] Newest first.
 * @property {number} [commitCount]
 * @property {Commit[]} [droppedCommits] Other people's, newest first.
 * @property {ChangedFile[]} [files]
 * @property {number} [fileCount]
 * @property {string} [diff]
 * @property {number} [wholeDiffBytes] Present if `diff` was cut for size.
 * @property {string[]} [notShown]
 * @property {number} [notShownCount]
 * @property {boolean} [publishesSecret]
 */

const SHORT_SHA = 7;
const KIB = 1024;

/** @type {(approval: Api.Approval) => Child} */
export function previewOf({ id, preview, pinnedSha }) {
  const { title, url, checks, commits, commitCount, droppedCommits, files, fileCount, ...others } =
    /** @type {Preview} */ (preview);
  const { diff, wholeDiffBytes, notShown, notShownCount, publishesSecret, ...rest } = others;
  const plain = Object.entries(rest).filter(([, data]) => data !== null && data !== pinnedSha);
  const entries = {
    Title: Boolean(title) && value(title),
    'On GitHub': url && external(url),
    ...Object.fromEntries(plain.map(([name, data]) => [humanized(name), inWords(data)])),
    Checks: checks && (checks.length ? lines(checks, check) : 'None were reported'),
  };
  return [
    publishesSecret &&
      notice(
        'bad',
        "These commits hold one of the workspace's secrets. It is hidden here, but the push would publish it.",
      ),
    Object.values(entries).some(Boolean) && card('What it applies to', facts(entries)),
    droppedCommits &&
      card("Other people's commits that it drops", lines(droppedCommits.toReversed(), commit)),
    commits && listCard('commit', commits.toReversed(), commit, commitCount),
    files && listCard('file', files, file, fileCount),
    changesOf(id, { diff, wholeDiffBytes, notShown, notShownCount }),
  ];
}

/**
 * @param {string} id
 * @param {Preview} preview
 */
function changesOf(id, { diff, wholeDiffBytes, notShown = [], notShownCount = 0 }) {
  if (!diff && !notShownCount) return null;
  /** @param {string} words */
  const omissions = (words) =>
    notShownCount > 0 &&
    notice(
      'warn',
      h('strong', {}, words),
      lines(notShown, (each) => h('span', {}, each), notShownCount),
    );
  const readWhole = async () => {
    const whole = await wholeDiff(id);
    const words = 'The short diff left this out. Of these, the whole diff adds what was too long:';
    fill(region, omissions(words), whole);
    find('.diff', region)?.focus({ preventScroll: true });
  };
  const region = h(
    'div.stack.changes',
    {},
    omissions('The diff below leaves this out:'),
    wholeDiffBytes !== undefined && h('div.actions', {}, button('Read the whole diff', readWhole)),
    diff && diffReader()(diff),
  );
  return card('Changes', region);
}

/**
 * The first page of an approval's whole diff, which the reader extends to its end.
 * @param {string} id
 */
async function wholeDiff(id) {
  const read = diffReader();
  const foot = h('div.stack');
  const region = h('div.stack.changes', {}, foot);
  // A line that one page cuts waits for the next, or its rest could pass for a line of git's own.
  let unfinished = '';
  /** @param {string} [cursor] */
  const readFrom = async (cursor) => {
    const page = await api('GET /v1/approvals/{id}/diff', { id, query: { cursor } });
    const text = unfinished + page.text;
    const end = page.hasMore ? text.lastIndexOf('\n') + 1 : text.length;
    unfinished = text.slice(end);
    const part = end > 0 ? region.insertBefore(read(text.slice(0, end)), foot) : null;
    part?.setAttribute('tabindex', '-1');
    if (part && find('.invisible', part)) {
      part.before(notice('warn', 'This part holds invisible characters, each marked by its code.'));
    }
    const { nextCursor, totalBytes } = page;
    const size = `${Math.ceil(totalBytes / KIB).toLocaleString('en')} KiB`;
    const readOn = async () => {
      const next = await readFrom(nextCursor ?? undefined);
      next?.focus({ preventScroll: true });
      next?.scrollIntoView();
    };
    fill(
      foot,
      nextCursor
        ? [
            notice('warn', `The diff goes on. It has ${size} in all.`),
            h('div.actions', {}, button('Read on', readOn)),
          ]
        : muted(`That is the end of the diff, which has ${size}.`),
    );
    return part;
  };
  await readFrom();
  return region;
}

/** @param {Commit} commit */
const commit = ({ sha, subject, author }) => [
  code(sha.slice(0, SHORT_SHA)),
  h('span', {}, subject, h('span.muted', {}, ` · ${author}`)),
];

/** @param {ChangedFile} file */
const file = ({ path, previousPath, status }) => [
  badge(status),
  code([previousPath && `${previousPath} → `, path]),
];

/** @param {Check} check */
const check = ({ name, state }) => [badge(state), h('span', {}, name)];

/** @param {unknown} data */
function inWords(data) {
  if (typeof data === 'boolean') return data ? 'Yes' : 'No';
  if (typeof data === 'number') return String(data);
  return Array.isArray(data) && !data.length ? 'None' : value(data);
}

/**
 * @template Item
 * @param {string} noun
 * @param {Item[]} items
 * @param {(item: Item) => Child} show
 */
function listCard(noun, items, show, total = items.length) {
  return card(count(total, noun), lines(items, show, total));
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Child} show
 */
function lines(items, show, total = items.length) {
  return [
    h(
      'ul.lines',
      {},
      items.map((each) => h('li', {}, show(each))),
    ),
    total > items.length && notice('warn', `${total - items.length} more are not listed.`),
  ];
}
