// Signs in, draws the frame, and picks the screen that the address names.

import { api, request, signOut } from './api.js';
import { fill, h } from './dom.js';
import { poll } from './live.js';
import { actionPage, actionsPage } from './pages/actions.js';
import { adaptersPage } from './pages/adapters.js';
import { agentPage, agentsPage } from './pages/agents.js';
import { approvalPage, approvalsPage } from './pages/approvals.js';
import { auditPage } from './pages/audit.js';
import { connectionPage, connectionsPage } from './pages/connections.js';
import { keysPage } from './pages/keys.js';
import { runPage, runsPage } from './pages/runs.js';
import { setupPage } from './pages/setup.js';
import { brand, signInPage } from './pages/sign-in.js';
import { usagePage } from './pages/usage.js';
import { here, redraw, rename } from './router.js';
import { button, header, link, notice, prose } from './ui.js';

// `list` draws /NAME and `item` draws /NAME/ID. `waiting` is the API list and status to count.
const SECTIONS = {
  approvals: {
    group: 'Work',
    label: 'Approvals',
    list: approvalsPage,
    item: approvalPage,
    waiting: ['/approvals/summaries', 'pending'],
  },
  runs: { group: 'Work', label: 'Runs', list: runsPage, item: runPage },
  actions: {
    group: 'Work',
    label: 'Journal',
    list: actionsPage,
    item: actionPage,
    waiting: ['/actions', 'outcome_unknown'],
  },
  agents: { group: 'Access', label: 'Agents', list: agentsPage, item: agentPage },
  connections: {
    group: 'Access',
    label: 'Connections',
    list: connectionsPage,
    item: connectionPage,
  },
  adapters: { group: 'Access', label: 'Adapters', list: adaptersPage },
  keys: { group: 'Access', label: 'Keys', list: keysPage },
  audit: { group: 'Organization', label: 'Audit', list: auditPage },
  usage: { group: 'Organization', label: 'Usage', list: usagePage },
  setup: { group: 'Organization', label: 'Set up', list: setupPage, item: setupPage },
};
const MOST_COUNTED = 20;

let visit = new AbortController();

async function draw() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const view = await viewOf(signal).catch((error) => h('main.door', {}, brand(), failure(error)));
  if (signal.aborted) return;
  const isFirst = !document.querySelector('main');
  fill(document.getElementById('app'), view);
  const heading = document.querySelector('h1');
  document.title = `${heading.textContent} · Novo`;
  document
    .querySelector('.menu [aria-current]')
    ?.scrollIntoView({ block: 'nearest', inline: 'center' });
  if (document.querySelector('dialog[open]')) return;
  (document.querySelector('[autofocus]') ?? (isFirst ? null : heading))?.focus({
    preventScroll: true,
  });
}

async function viewOf(signal) {
  const session = await request('GET', '/session').catch((error) => {
    if (error.status !== 401) throw error;
  });
  // The address stays as it is, so signing in leads to the screen that was asked for.
  if (!session || location.hash.includes('link=')) return signInPage();

  session.isAdmin = session.key.role === 'admin';
  if (!here()) {
    const isNew = session.isAdmin && !(await api.get('/agents', { limit: 1 })).data.length;
    rename(isNew ? '/setup' : '/approvals');
  }
  const sections = session.isAdmin ? SECTIONS : { approvals: SECTIONS.approvals };
  const [, name, id] = here().match(/^\/(\w+)(?:\/(\w+))?$/) ?? [];
  const page = sections[name]?.[id ? 'item' : 'list'] ?? noSuchPage;
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const [menu, content] = await Promise.all([
    menuOf(sections, name, signal),
    page({ id, query, session, signal }).catch(failure),
  ]);
  return frame(session, menu, content);
}

async function noSuchPage({ session }) {
  const lead = session.isAdmin ? 'Check the address.' : "An approver's key opens approvals only.";
  return header('There is no such page', { lead });
}

function failure(error) {
  const title = error.status === 404 ? 'Not found' : 'This page did not load';
  return header(title, { lead: prose(error.message), actions: button('Try again', redraw) });
}

function frame({ key, organization, isOperator }, menu, content) {
  const main = h(
    'main.stack',
    { tabindex: -1 },
    h(
      'div.notice.warn.offline',
      {},
      'The gateway does not answer, so this page may be out of date.',
    ),
    organization.writesPaused &&
      notice('warn', 'Writes are paused for every agent of this organization.'),
    content,
  );
  const leave = async () => {
    await signOut();
    redraw();
  };
  const account = h(
    'div.account',
    {},
    h(
      'div',
      {},
      h('strong', {}, organization.name),
      h('span', {}, isOperator ? 'operator' : key.role),
    ),
    button('Sign out', leave, 'quiet'),
  );
  const skip = h('button.skip', { onclick: () => main.focus() }, 'Skip to content');
  return h('div.frame', {}, skip, h('aside.sidebar', {}, brand(), menu, account), main);
}

async function menuOf(sections, current, signal) {
  const groups = Object.groupBy(Object.keys(sections), (name) => sections[name].group);
  const entry = async (name) => {
    const { label, waiting } = sections[name];
    const element = link(`/${name}`, label, waiting && (await counter(...waiting, signal)));
    if (name === current) element.ariaCurrent = 'page';
    return element;
  };
  const group = async ([title, names]) =>
    h('div', { role: 'group', 'aria-label': title }, await Promise.all(names.map(entry)));
  return h(
    'nav.menu',
    { 'aria-label': 'Sections' },
    await Promise.all(Object.entries(groups).map(group)),
  );
}

async function counter(path, status, signal) {
  const element = h('span.count');
  const update = async () => {
    const { data, hasMore } = await api.get(path, { status, limit: MOST_COUNTED });
    fill(element, data.length > 0 && data.length, hasMore && '+');
  };
  await update();
  poll(signal, update);
  return element;
}

let shownAddress = location.href;
addEventListener('popstate', async () => {
  const hasMoved = shownAddress !== location.href;
  if (hasMoved) {
    document.querySelector('dialog')?.close();
    document.querySelector('.toast')?.remove();
  }
  await draw();
  if (hasMoved) scrollTo(0, 0);
  shownAddress = location.href;
});
addEventListener('signedout', () => {
  document.querySelector('dialog')?.close();
  draw();
});
draw().then(() => (shownAddress = location.href));
