// Modal dialogs. One shows at a time, and it closes when a form in it has succeeded.

import { find, findAll, h } from './dom.js';
import { form } from './form/form.js';
import { bookmarkFocus } from './steady.js';
import { notice, prose } from './ui.js';

/** Gives the focus back to what opened the first of a series of dialogs. */
let refocus = () => {};

/**
 * Opens a dialog, which Escape closes. What was typed in it is there when it is opened again.
 * @param {string} title
 * @param {Child[]} content
 */
export function dialog(title, ...content) {
  const element = open(title, content, 'Close');
  element.addEventListener('done', () => element.close());
  // With no field to fill in, the focus starts on Close, so that a second Enter confirms nothing.
  (find('input, select, textarea', element) ?? find('.close', element))?.focus();
}

/**
 * Shows what cannot be shown again. Only its own button closes it: Escape, a move to another
 * screen and the session's end do not, and the browser asks before a reload.
 * @param {string} title
 * @param {Child[]} content
 */
export function showOnce(title, ...content) {
  open(title, content, 'Done').classList.add('kept');
}

/**
 * Asks before something that cannot be undone, or that reaches further than its button says.
 * @param {string} title
 * @param {string} consequence
 * @param {string} label
 * @param {() => unknown} submit
 */
export function confirm(title, consequence, label, submit) {
  const fields = () => notice('warn', prose(consequence));
  dialog(title, form({ draft: null, fields, buttons: [{ label, style: 'danger', submit }] }));
}

export function closeDialogs() {
  for (const element of findAll('dialog:not(.kept)')) element.remove();
}

/**
 * @param {string} title
 * @param {Child} content
 * @param {string} closeLabel
 */
function open(title, content, closeLabel) {
  const onclick = () => element.close();
  const close = h('button.quiet.close', { type: 'button', onclick }, closeLabel);
  const element = h('dialog', { 'aria-label': title }, h('h2', {}, title), content, close);
  element.addEventListener('close', () => {
    element.remove();
    if (!find('dialog')) refocus();
  });
  element.addEventListener('cancel', (event) => {
    if (isHeldOpen()) event.preventDefault();
  });
  if (!find('dialog')) refocus = bookmarkFocus();
  closeDialogs();
  find('.toast.good')?.remove();
  document.body.append(element);
  element.showModal();
  return element;
}

const isHeldOpen = () => Boolean(find('dialog.kept, dialog [aria-busy]'));

// Browsers let a page refuse `cancel` only once in a row, but the key itself every time.
addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && isHeldOpen()) event.preventDefault();
});

addEventListener('beforeunload', (event) => {
  if (find('dialog.kept')) event.preventDefault();
});
