// The one way to do something: once at a time, with any failure in view beside its button.

import { ApiError } from './api.js';
import { fill, findAll, h } from './dom.js';
import { explain } from './messages.js';
import { drawn } from './router.js';

const TOAST_MS = 6000;

/**
 * Runs `work`, unless `control` is already busy. It stays busy, and keeps the focus, until any
 * screen that `work` asked for is shown.
 * @param {HTMLElement} control
 * @param {() => unknown} work
 * @param {(error: unknown) => Child} describe Words a failure.
 */
export function perform(control, work, describe = explain) {
  if (control.ariaBusy) return;
  control.ariaBusy = 'true';
  // What an earlier action said would be taken for this one's answer.
  for (const earlier of findAll('.failure, .toast')) earlier.remove();
  const attempt = async () => {
    try {
      await work();
      await drawn();
    } catch (error) {
      // The screen is about to give way to the sign-in page.
      if (error instanceof ApiError && error.endsSession) toast(describe(error), 'bad');
      else showFailure(control, describe(error));
    } finally {
      control.ariaBusy = null;
    }
  };
  void attempt();
}

/**
 * A button that performs `work`.
 * @param {string} label
 * @param {() => unknown} work
 * @param {ButtonStyle} style
 */
export function button(label, work, style = 'plain') {
  const element = h(`button.${style}`, { type: 'button' }, label);
  element.addEventListener('click', () => perform(element, work));
  return element;
}

/**
 * It goes after the row of buttons, so that none of them moves.
 * @param {HTMLElement} control A button, or a form.
 * @param {Child} message
 */
function showFailure(control, message) {
  if (!control.isConnected) return toast(message, 'bad');
  const buttons =
    control.querySelector('.footer > .actions') ?? control.closest('.actions, .aside, .account');
  const failure = h('p.failure', { role: 'alert' }, message);
  (buttons ?? control).after(failure);
  const { top, bottom } = failure.getBoundingClientRect();
  const isInView = top >= 0 && bottom <= innerHeight && !failure.closest('dialog');
  // A refused field has taken the focus, and shows the same words.
  if (!isInView && !control.closest('form')?.querySelector('.error'))
    failure.scrollIntoView({ block: 'nearest' });
}

/**
 * Keeps the failures of a region in view when it is about to be drawn again.
 * @param {HTMLElement} region
 */
export function rescueFailures(region) {
  for (const failure of findAll('.failure', region)) toast([...failure.childNodes], 'bad');
}

/**
 * Good news fades by itself. Anything else stays until it is dismissed.
 * @param {Child} message
 * @param {Tone} tone
 */
export function toast(message, tone = 'good') {
  const element = h(`div.toast.${tone}`, {}, h('span', {}, message));
  const dismiss = () => element.remove();
  if (tone === 'good') setTimeout(dismiss, TOAST_MS);
  else element.append(h('button.quiet', { type: 'button', onclick: dismiss }, 'Dismiss'));
  for (const tray of findAll('#toasts')) fill(tray, element);
}

/**
 * Text to paste elsewhere.
 * @param {Child} label
 * @param {string} text
 */
export function snippet(label, text) {
  const block = h('pre', {}, text);
  const copy = () => {
    getSelection()?.selectAllChildren(block);
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- The clipboard API needs https.
    fill(control, document.execCommand('copy') ? 'Copied' : 'Selected: copy it by hand');
  };
  const control = button('Copy', copy, 'quiet');
  return h('figure.snippet', {}, h('figcaption', {}, h('span', {}, label), control), block);
}
