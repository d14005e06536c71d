// Signing in through GitHub or single sign-on: leaving for the provider, and coming back.

import { button } from '../action.js';
import { ROOT, api, beginSession, queryString } from '../api.js';
import { h } from '../dom.js';
import { explain } from '../messages.js';
import { here, leave, rename } from '../router.js';
import { card, header, notice } from '../ui.js';

/**
 * @typedef {object} Trip
 * @property {Api.Provider} provider
 * @property {string} returnTo A path of this origin.
 * @property {string} [organizationId]
 */

/** Where a trip is kept, with its state, while the tab is at the provider. */
const TRIP = `novo-sign-in:${ROOT}`;

/** @type {Record<Api.Provider, string>} */
const LABELS = { oidc: 'Sign in with single sign-on', github: 'Sign in with GitHub' };

/** Where a sign-in leads: the screen that was asked for, or what `/sign-in?returnTo=` names. */
export function destination() {
  if (here() !== '/sign-in') return location.pathname + location.search;
  return new URLSearchParams(location.search).get('returnTo') ?? `${ROOT}/`;
}

/**
 * Anybody can write a link with `returnTo`, so another site's address leads to the console instead.
 * @param {string} path
 */
export function goOn(path) {
  const url = URL.canParse(path, location.origin) ? new URL(path, location.origin) : null;
  const isOurs = url?.origin === location.origin && url.protocol === location.protocol;
  location.replace(isOurs ? url.href : `${ROOT}/`);
  return card(null, header('Signing in…'));
}

export async function providerButtons() {
  const { providers } = await api('GET /session/providers');
  const returnTo = destination();
  return providers.map((provider) =>
    button(LABELS[provider], () => start({ provider, returnTo }), 'primary'),
  );
}

/** @param {Trip} trip */
async function start(trip) {
  const { url, state } = await api('POST /session/start', { body: { provider: trip.provider } });
  sessionStorage.setItem(TRIP, JSON.stringify({ ...trip, state }));
  leave(() => location.assign(url));
}

/**
 * Hands in what a provider has sent the browser back with, if anything.
 * @returns {Promise<{ screen?: Child, refusal?: Child }>}
 */
export async function finishTrip() {
  const { state, code, error } = Object.fromEntries(new URLSearchParams(location.search));
  if (here() !== '/sign-in' || !state) return {};
  /** @type {unknown} */
  const kept = JSON.parse(sessionStorage.getItem(TRIP) ?? 'null');
  const trip = /** @type {(Trip & { state: string }) | null} */ (kept);
  sessionStorage.removeItem(TRIP);
  rename(`/sign-in?${queryString({ returnTo: trip?.returnTo })}`);
  /** @param {Child} why */
  const refused = (why) => ({ refusal: notice('bad', why) });
  // Otherwise a link could sign this browser in as whoever made the link.
  if (trip?.state !== state) return refused('This sign-in was started elsewhere. Sign in again.');
  if (!code) return refused(whyNot(error));
  try {
    const body = { state, code, organizationId: trip.organizationId };
    const reply = await api('POST /session/finish', { body });
    if ('organizations' in reply) return { screen: choice(trip, reply.organizations) };
    beginSession(reply);
    return { screen: goOn(trip.returnTo) };
  } catch (failure) {
    return refused(explain(failure));
  }
}

/** @param {string | undefined} error The provider's code for it. */
function whyNot(error = '') {
  if (error === 'access_denied') return 'You declined, or the provider did not let you in.';
  return `The provider refused the sign-in (${error.slice(0, 60)}). Tell whoever runs this gateway.`;
}

/**
 * The provider's code is spent, so a choice makes the trip again.
 * @param {Trip} trip
 * @param {{ id: string, name: string }[]} organizations
 */
function choice(trip, organizations) {
  return card(
    null,
    header('Choose an organization', { lead: 'You have access to several on this gateway.' }),
    h(
      'div.ways',
      {},
      organizations.map(({ id, name }) =>
        button(name, () => start({ ...trip, organizationId: id })),
      ),
    ),
  );
}
