// What surrounds a screen: the menu, who is signed in, and whether writes are paused.

import { button } from './action.js';
import { ROOT, api, endSession, pageOf } from './api.js';
import { fill, h } from './dom.js';
import { forgetDrafts } from './form/drafts.js';
import { poll } from './live.js';
import { watchApprovals } from './notifications.js';
import { redraw } from './router.js';
import { link, notice } from './ui.js';

const MOST_COUNTED = 20;

const brand = () =>
  h('div.brand', {}, h('img', { src: `${ROOT}/assets/icon.svg`, alt: '' }), 'Novo');

/**
 * A screen for someone who is not inside an organization.
 * @param {Child[]} content
 */
export const door = (...content) => h('main.door', {}, brand(), content);

/**
 * @param {Visit} visit
 * @param {Child} menu
 * @param {Child} content
 */
export function frame({ session, signal }, menu, content) {
  const { person, organization, role, isOperator } = session;
  poll(signal, async () => {
    const now = await api('GET /session');
    const hasOtherRole = now.person?.access?.role !== person?.access?.role;
    if (hasOtherRole || now.organization.writesPaused !== organization.writesPaused) redraw();
  });
  watchApprovals(organization.id, signal);
  const paused =
    organization.writesPaused &&
    notice('warn', 'Writes are paused for every agent of this organization.');
  const main = h('main.stack', { tabindex: -1 }, paused, content);
  const signOut = async () => {
    await endSession();
    forgetDrafts();
    redraw();
  };
  const [who, standing] = person
    ? [person.name, `${role} in ${organization.name}`]
    : [organization.name, isOperator ? 'operator' : role];
  const account = h(
    'div.account',
    {},
    h('div', {}, h('strong', {}, who), h('span', {}, standing)),
    button('Sign out', signOut, 'quiet'),
  );
  const skip = h('button.skip', { onclick: () => main.focus() }, 'Skip to content');
  return h('div.frame', {}, skip, h('aside.sidebar', {}, brand(), menu, account), main);
}

/**
 * @param {Map<string, import('./sections.js').Section>} sections
 * @param {string} current
 * @param {AbortSignal} signal
 */
export async function menuOf(sections, current, signal) {
  const entries = await Promise.all(
    [...sections].map(async ([name, { group, label, waiting }]) => {
      const element = link(`/${name}`, label, waiting && (await counter(...waiting, signal)));
      if (name === current) element.ariaCurrent = 'page';
      return { group, element };
    }),
  );
  const groups = [...Map.groupBy(entries, ({ group }) => group)].map(([title, members]) =>
    h(
      'div',
      { role: 'group', 'aria-label': title },
      members.map(({ element }) => element),
    ),
  );
  return h('nav.menu', { 'aria-label': 'Sections' }, groups);
}

/**
 * @param {Api.ListRoute} route
 * @param {string} status
 * @param {AbortSignal} signal
 */
async function counter(route, status, signal) {
  const element = h('span.count');
  const update = async () => {
    const { data, hasMore } = await pageOf(route, { status, limit: MOST_COUNTED });
    fill(element, data.length > 0 && data.length, hasMore && '+');
  };
  await update();
  poll(signal, update);
  return element;
}
