// @ts-nocheck
// What the gateway found out about a write. A field that has no special form here is still shown.

import { h } from '../dom.js';
import { badge, card, code, count, external, facts, humanized, notice } from '../ui.js';
import { diff, value } from '../values.js';

const SHORT_SHA = 7;

/** @type {(approval: Api.Approval) => Child} */
export function previewOf({ preview, pinnedSha }) {
  const { checks, url, commits, commitCount, files, fileCount, ...others } = preview;
  const { diff: changes, notShown, notShownCount, publishesSecret, ...rest } = others;
  const plain = Object.entries(rest).filter(([, data]) => data !== null && data !== pinnedSha);
  const entries = {
    ...Object.fromEntries(plain.map(([name, data]) => [humanized(name), inWords(data)])),
    Checks: checks && (checks.length ? lines(checks, check) : 'None were reported'),
    'On GitHub': url && external(url),
  };
  const omissions =
    notShownCount > 0 &&
    notice(
      'warn',
      h('strong', {}, 'The diff below leaves this out:'),
      lines(notShown, (each) => h('span', {}, each), notShownCount),
    );
  return [
    publishesSecret &&
      notice(
        'bad',
        "These commits hold one of the workspace's secrets. It is hidden here, but the push would publish it.",
      ),
    Object.values(entries).some(Boolean) && card('What it applies to', facts(entries)),
    commits && card(count(commitCount, 'commit'), lines(commits.toReversed(), commit, commitCount)),
    files && card(count(fileCount, 'file'), lines(files, file, fileCount)),
    (changes || omissions) && card('Changes', omissions, changes && diff(changes)),
  ];
}

const commit = ({ sha, subject, author }) => [
  code(sha.slice(0, SHORT_SHA)),
  h('span', {}, subject, h('span.muted', {}, ` · ${author}`)),
];

const file = ({ path, previousPath, status }) => [
  badge(status),
  code([previousPath && `${previousPath} → `, path]),
];

const check = ({ name, state }) => [badge(state), h('span', {}, name)];

function inWords(data) {
  if (typeof data === 'boolean') return data ? 'Yes' : 'No';
  if (typeof data === 'number') return String(data);
  return Array.isArray(data) && !data.length ? 'None' : value(data);
}

function lines(items, show, total = items.length) {
  const item = (each) => h('li', {}, show(each));
  return [
    h('ul.lines', {}, items.map(item)),
    total > items.length && notice('warn', `${total - items.length} more are not listed.`),
  ];
}
