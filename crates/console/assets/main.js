// Finds out who is signed in, and draws the screen that the address names.

import { button, rescueFailures, toast } from './action.js';
import { ApiError, api, bindTo } from './api.js';
import { closeDialogs } from './dialog.js';
import { fill, find } from './dom.js';
import { keepDraftsFor } from './form/drafts.js';
import { door, frame, menuOf } from './frame.js';
import { explain } from './messages.js';
import { consentPage } from './pages/consent.js';
import { destination, finishTrip, goOn } from './pages/providers.js';
import { otherOrganizationPage, signInPage } from './pages/sign-in.js';
import { here, redraw, rename, start } from './router.js';
import { sectionsOf } from './sections.js';
import { swap } from './steady.js';
import { header } from './ui.js';

const app = find('#app') ?? document.body;
let visit = new AbortController();
let shownAddress = '';

async function draw() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  if (shownAddress !== location.href) {
    closeDialogs();
    find('.toast')?.remove();
  }
  document.body.classList.add('loading');
  const view = await viewOf(signal).catch((/** @type {unknown} */ error) => door(failure(error)));
  if (signal.aborted) return;
  document.body.classList.remove('loading');
  if (shownAddress === location.href) {
    rescueFailures(app);
    swap(app, view);
  } else {
    fill(app, view);
    scrollTo(0, 0);
    if (shownAddress) find('h1')?.focus({ preventScroll: true });
  }
  shownAddress = location.href;
  document.title = `${find('h1')?.textContent ?? ''} · Novo`;
  const [menu, current] = [find('.menu'), find('.menu [aria-current]')];
  if (menu && current) menu.scrollLeft = current.offsetLeft - menu.clientWidth / 2;
  find('[autofocus]')?.focus();
}

/** @param {AbortSignal} signal */
async function viewOf(signal) {
  const { screen, refusal } = await finishTrip();
  if (screen) return door(screen);
  const signedIn = await api('GET /session').catch((/** @type {unknown} */ error) => {
    if (!(error instanceof ApiError && error.status === 401)) throw error;
  });
  if (here() === '/sign-in') {
    return door(signedIn?.person && !refusal ? goOn(destination()) : await signInPage(refusal));
  }
  // The address stays as it is, so signing in leads to the screen that was asked for.
  if (!signedIn || location.hash.includes('link=')) return door(await signInPage());
  if (!bindTo(signedIn)) return door(otherOrganizationPage(signedIn.organization));

  if (here() === '/connect') return door(await consentPage(signedIn));

  keepDraftsFor(signedIn.organization.id);
  const keyRole = signedIn.key?.role === 'admin' ? 'admin' : 'approver';
  const role = signedIn.person?.access?.role ?? keyRole;
  const session = { ...signedIn, role, isAdmin: role === 'admin' };
  if (!here()) rename(session.isAdmin && (await hasNoAgent()) ? '/setup' : '/approvals');
  const sections = sectionsOf(session);
  const [, name = '', id = ''] = /^\/([\w-]+)(?:\/(\w+))?$/.exec(here()) ?? [];
  const page = sections.get(name)?.[id ? 'item' : 'list'];
  const query = Object.fromEntries(new URLSearchParams(location.search));
  const asked = { id, query, session, signal };
  const [menu, content] = await Promise.all([
    menuOf(sections, name, signal),
    page ? page(asked).catch(failure) : noSuchPage(asked),
  ]);
  return frame(asked, menu, content);
}

async function hasNoAgent() {
  return !(await api('GET /v1/agents', { query: { limit: 1 } })).data.length;
}

/** @param {Visit} visit */
function noSuchPage({ session }) {
  const lead = session.isAdmin
    ? 'Check the address.'
    : `Check the address. Some pages are not open to the role ${session.role}.`;
  return header('There is no such page', { lead });
}

/** @param {unknown} error */
function failure(error) {
  const isMissing = error instanceof ApiError && error.status === 404;
  const title = isMissing ? 'Not found' : 'This page did not load';
  return header(title, { lead: explain(error), actions: button('Try again', redraw) });
}

addEventListener('sessionchange', () => {
  closeDialogs();
  redraw();
});
addEventListener('error', ({ error }) => toast(explain(error), 'bad'));
addEventListener('unhandledrejection', ({ reason }) => toast(explain(reason), 'bad'));
start(draw);
