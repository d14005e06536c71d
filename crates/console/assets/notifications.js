// The browser's own notification of new approvals, for a person who has asked for it.

import { button } from './action.js';
import { ApiError, ROOT, pageOf } from './api.js';
import { h } from './dom.js';
import { go, here, redraw } from './router.js';
import { count } from './ui.js';

const CHOICE = `novo-notify:${ROOT}`;
const LOOK_MS = 4000;
const MOST_TOLD = 20;

/**
 * The newest approval that this tab knows of. Ids grow with time, so anything above it is news.
 * @type {{ organizationId: string, id: string } | null}
 */
let newest = null;

const isOffered = () => 'Notification' in window && isSecureContext;
const isOn = () =>
  isOffered() && Notification.permission === 'granted' && localStorage.getItem(CHOICE) !== null;

export function notificationSwitch() {
  return isOn() ? button('Stop notifying me', switchOff) : button('Notify me', switchOn);
}

function switchOff() {
  localStorage.removeItem(CHOICE);
  redraw();
}

async function switchOn() {
  /** @param {string} message */
  const refusal = (message) => new ApiError(0, { code: 'no_notifications', message });
  const unable = 'this browser shows no notifications here. They need a desktop and `https`';
  if (!isOffered()) throw refusal(unable);
  if ((await Notification.requestPermission()) !== 'granted') {
    throw refusal(
      "the browser refused. Allow notifications in this site's settings, and try again",
    );
  }
  try {
    show('Notifications are on', 'They come while a tab of the console is open.', '/approvals');
  } catch {
    // Phones grant the permission, and then show only a service worker's.
    throw refusal(unable);
  }
  localStorage.setItem(CHOICE, 'on');
  redraw();
}

/**
 * Unlike a screen's own polling, this goes on while nobody looks.
 * @param {string} organizationId
 * @param {AbortSignal} signal
 */
export function watchApprovals(organizationId, signal) {
  const turn = async () => {
    if (signal.aborted) return;
    if (!isOn()) newest = null;
    // A missed look is made up for by the next, and the screen says when the gateway is silent.
    else await look(organizationId).catch(() => {});
    setTimeout(() => void turn(), LOOK_MS);
  };
  void turn();
}

/** @param {string} organizationId */
async function look(organizationId) {
  const query = { status: 'pending', limit: MOST_TOLD };
  const { data, hasMore } = await pageOf('GET /v1/approvals/summaries', query);
  const known = newest?.organizationId === organizationId ? newest.id : null;
  const news = data.filter(({ id, rights }) => id > (known ?? '') && rights?.mayApprove);
  const [first] = news;
  newest = { organizationId, id: first?.id ?? known ?? '' };
  const isInView = here() === '/approvals' && document.hasFocus();
  if (!first || known === null || isInView) return;
  const atLeast = hasMore && news.length === data.length ? 'At least ' : '';
  show(
    atLeast + count(news.length, 'new approval'),
    // As on a screen, hidden characters become their codes.
    h('span', {}, first.agentName && `${first.agentName}: `, first.summary).textContent,
    news.length > 1 ? '/approvals' : `/approvals/${first.id}`,
  );
}

/**
 * Each tab sees the same news, and the tag makes one notification of theirs.
 * @param {string} title
 * @param {string} body
 * @param {string} path
 */
function show(title, body, path) {
  const notification = new Notification(title, { body, tag: `${title} ${path} ${body}` });
  notification.addEventListener('click', () => {
    focus();
    go(path);
    notification.close();
  });
}
