// The inbox: approvals by piece of work, to filter, select and step through.

import { button } from '../action.js';
import { fill, find, findAll, h } from '../dom.js';
import { feed } from '../live.js';
import { askerOf } from '../names.js';
import { notificationSwitch } from '../notifications.js';
import { shortcuts } from '../shortcuts.js';
import { swap } from '../steady.js';
import { badge, capitalized, code, count, header, muted, rows, tabs } from '../ui.js';
import { approveMany, denyMany } from './inbox-batch.js';
import { deciderOf } from './outcomes.js';
import { PAGE, agentOf, byWork, filter, passesFilter } from './queue.js';
import { standingApprovals } from './standing-approvals.js';

const TABS = {
  pending: 'Waiting',
  approved: 'Approved',
  denied: 'Denied',
  expired: 'Expired',
  standing: 'Standing',
};

/** @param {Visit} visit */
export async function inboxPage(visit) {
  const status = visit.query.status ?? 'pending';
  return [
    header('Approvals', {
      lead:
        visit.session.role === 'member'
          ? 'What your agents have asked for, and what you were chosen to decide.'
          : 'Calls that agents may not send until someone agrees.',
      actions: notificationSwitch(),
    }),
    tabs('status', status, TABS),
    await (status === 'standing' ? standingApprovals(visit) : inbox(visit, status)),
  ];
}

/**
 * @param {Visit} visit
 * @param {string} status
 */
async function inbox(visit, status) {
  const isQueue = status === 'pending';
  const list = new List(isQueue);
  const pages = await feed(visit, 'GET /v1/approvals/summaries', {
    filters: { limit: PAGE, ...visit.query, status },
    empty: isQueue
      ? 'Nothing is waiting. New requests appear here by themselves.'
      : 'There are none.',
    describe,
    layOut: (approvals, empty) => list.show(approvals, empty),
  });
  const search = h('input', {
    type: 'search',
    value: filter.text,
    placeholder: 'Filter',
    'aria-label': 'Filter approvals',
  });
  search.addEventListener('input', () => {
    filter.text = search.value;
    list.narrow();
  });
  search.addEventListener('keydown', (event) => {
    if (event.key !== 'Enter') return;
    // Otherwise the same press would open the row.
    event.preventDefault();
    step(1);
  });
  /** @type {Parameters<typeof shortcuts>[1]} */
  const keys = [
    ['j', 'next', () => step(1)],
    ['k', 'previous', () => step(-1)],
    ['/', 'filter', () => search.focus()],
  ];
  if (isQueue) keys.push(['x', 'select', () => focusedRow()?.querySelector('input')?.click()]);
  return [
    h('div.toolbar', { 'data-key': 'toolbar' }, search, isQueue && list.actions),
    shortcuts(visit.signal, keys),
    pages,
  ];
}

const focusedRow = () => find('.inbox li:focus-within');

/** @param {1 | -1} direction */
function step(direction) {
  const all = findAll('.inbox li');
  const place = all.findIndex((row) => row === focusedRow());
  all[place < 0 ? 0 : place + direction]?.querySelector('a')?.focus();
}

/**
 * @param {Api.ApprovalSummary} approval
 * @returns {Row}
 */
function describe(approval) {
  const { id, status, summary, excerpt, tool, firstApproval, decision, rights } = approval;
  const isWaiting = status === 'pending';
  return {
    title: summary,
    path: `/approvals/${id}`,
    excerpt,
    detail: [
      code(tool),
      firstApproval && `first approved by ${firstApproval.byName}`,
      decision && `by ${deciderOf(decision)}`,
      isWaiting && rights?.reason && capitalized(rights.reason),
    ],
    status: [
      approval.warning && badge('pending', 'Take care'),
      isWaiting && !rights?.mayApprove && badge('past', 'Not yours to approve'),
    ],
    at: approval.createdAt,
  };
}

/** One page of approvals, and which of them are selected. */
class List {
  #isQueue;
  #element = h('div');
  #empty = '';
  /** @type {Api.ApprovalSummary[]} */
  #all = [];
  /** @type {Set<string>} Never holds one that is out of sight. */
  #selected = new Set();
  /** @type {Map<HTMLInputElement, string[]>} What each checkbox selects. */
  #boxes = new Map();
  #tally = h('span.muted', { role: 'status' });
  #buttons = [
    button('Approve selected', () => approveMany(this.#chosen()), 'primary'),
    button('Deny selected', () => denyMany(this.#chosen()), 'danger'),
  ];
  actions = h('div.actions', {}, this.#tally, this.#buttons);

  /** @param {boolean} isQueue */
  constructor(isQueue) {
    this.#isQueue = isQueue;
  }

  /**
   * @param {Api.ApprovalSummary[]} approvals Newest first.
   * @param {string} empty
   */
  show(approvals, empty) {
    // A queue grows at its end, so nothing moves when a request arrives.
    this.#all = this.#isQueue ? approvals.toReversed() : approvals;
    this.#empty = empty;
    return (this.#element = h('div.stack.inbox', {}, this.#content()));
  }

  narrow() {
    swap(this.#element, this.#content());
  }

  #chosen() {
    return byWork(this.#all.filter(({ id }) => this.#selected.has(id))).flat();
  }

  #content() {
    const shown = this.#all.filter(passesFilter);
    const leftOut = this.#all.length - shown.length;
    this.#selected = new Set(shown.map(({ id }) => id).filter((id) => this.#selected.has(id)));
    this.#boxes.clear();
    const groups = byWork(shown).map((work) => this.#group(work));
    this.#showSelection();
    if (!this.#all.length) return h('p.empty', {}, this.#empty);
    return [groups, leftOut > 0 && muted(`The filter hides ${count(leftOut, 'request')}.`)];
  }

  /** @param {Api.ApprovalSummary[]} work */
  #group(work) {
    const [first] = work;
    if (!first) return null;
    const places = new Set(work.flatMap((each) => [each.repository, each.branch]));
    const about = [...places, askerOf(first)];
    const parts = [...about, count(work.length, 'request')].filter(Boolean);
    return h(
      'section.group',
      { 'data-key': first.threadId },
      h(
        'header',
        {},
        this.#box(`Select all of this work of ${agentOf(first)}`, work),
        h(
          'div.subject',
          {},
          h('h2', {}, agentOf(first)),
          h(
            'div.detail',
            {},
            parts.map((part) => h('span', {}, part)),
          ),
        ),
      ),
      rows(work, (each) => ({
        ...describe(each),
        choice: this.#box(`Select: ${each.summary}`, [each]),
      })),
    );
  }

  /**
   * @param {string} label
   * @param {Api.ApprovalSummary[]} approvals
   */
  #box(label, approvals) {
    const ids = approvals.filter(({ rights }) => rights?.mayDeny).map(({ id }) => id);
    if (!this.#isQueue || !ids.length) return null;
    const box = h('input', { type: 'checkbox', 'aria-label': label });
    box.addEventListener('change', () => {
      for (const id of ids) this.#selected[box.checked ? 'add' : 'delete'](id);
      this.#showSelection();
    });
    this.#boxes.set(box, ids);
    return h('label.choice', {}, box);
  }

  #showSelection() {
    for (const [box, ids] of this.#boxes) {
      const ticked = ids.filter((id) => this.#selected.has(id)).length;
      box.checked = ticked === ids.length;
      box.indeterminate = ticked > 0 && !box.checked;
    }
    const { size } = this.#selected;
    fill(this.#tally, size > 0 && `${size} selected`);
    for (const each of this.#buttons) each.disabled = !size;
  }
}
