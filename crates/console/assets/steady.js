// A press does what the person saw. Nothing new takes a click that was meant for something else,
// and drawing again keeps their place.

import { fill, find, findAll } from './dom.js';

/** About how long a person takes to notice a change and hold back a click. */
const NOTICE_MS = 600;
const PRESSABLE = 'button, [type=checkbox]';
const FOCUSABLE = 'a, button, input, select, textarea, summary';

/** @type {EventTarget | null} */
let firstClicked = null;

addEventListener(
  'click',
  (event) => {
    const { target, detail: clicks } = event;
    if (!(target instanceof Element)) return;
    if (clicks <= 1) firstClicked = target;
    const isEcho = clicks > 1 && (target !== firstClicked || target.closest('a, button'));
    if (isEcho || target.closest('[aria-disabled]')) swallow(event);
  },
  { capture: true },
);

addEventListener(
  'keydown',
  (event) => {
    const isTyping =
      event.target instanceof Element && event.target.matches('textarea:not(.masked)');
    if (event.key === 'Enter' && event.repeat && !isTyping) swallow(event);
  },
  { capture: true },
);

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Replaces what `region` shows. Each button that is new, or has moved, waits a moment before it
 * takes a press. The focus, the caret and what was unfolded stay.
 * @param {HTMLElement} region
 * @param {Child} content
 */
export function swap(region, content) {
  const settled = new Set(findAll(`:is(${PRESSABLE}):not([aria-disabled])`).map(spotOf));
  const unfolded = new Set(findAll('details[open] > summary', region).map(identityOf));
  const refocus = region.contains(document.activeElement) && bookmarkFocus();
  fill(region, content);
  for (const summary of findAll('summary', region)) {
    if (unfolded.has(identityOf(summary))) summary.parentElement?.setAttribute('open', '');
  }
  if (refocus) refocus();
  holdBack(findAll(PRESSABLE).filter((each) => !settled.has(spotOf(each))));
}

/**
 * Has each control wait a moment before it takes a press.
 * @param {HTMLElement[]} controls
 */
export function holdBack(controls) {
  for (const control of controls) {
    control.ariaDisabled = 'true';
    setTimeout(() => (control.ariaDisabled = null), NOTICE_MS);
  }
}

/** Returns a function that gives the focus back to its control, or to the one that replaced it. */
export function bookmarkFocus() {
  const focused = document.activeElement ?? document.body;
  const [identity, key] = [identityOf(focused), keyOf(focused)];
  /** @param {ParentNode} scope */
  const neighbours = (scope) => findAll(FOCUSABLE, scope).filter((each) => keyOf(each) === key);
  const scope = focused.closest('dialog') ?? document;
  const place = key ? neighbours(scope).findIndex((each) => each === focused) : -1;
  const [from, to] = isTextBox(focused)
    ? [focused.selectionStart, focused.selectionEnd]
    : [null, null];
  return () => {
    const candidates = neighbours(scope);
    const same = candidates.find((each) => identityOf(each) === identity);
    (same ?? candidates[place] ?? find('h1'))?.focus({ preventScroll: true });
    if (same && from !== null && isTextBox(same)) same.setSelectionRange(from, to);
  };
}

/** @param {Element} control */
function isTextBox(control) {
  return control instanceof HTMLInputElement || control instanceof HTMLTextAreaElement;
}

/**
 * What a control acts on: the `data-key` of its row or heading.
 * @param {Element} control
 */
const keyOf = (control) => control.closest('[data-key]')?.getAttribute('data-key');

/**
 * The same text for a control and for the one that is drawn in its stead.
 * @param {Element} control
 */
function identityOf(control) {
  const field = control.closest('[data-name]')?.getAttribute('data-name');
  const words = control.matches('button, summary') && control.textContent;
  const target = control.getAttribute('href') ?? control.getAttribute('value');
  return JSON.stringify([keyOf(control), control.localName, field, words, target]);
}

/** @param {Element} control */
function spotOf(control) {
  const { x, y } = control.getBoundingClientRect();
  return `${identityOf(control)} ${Math.round(x)} ${Math.round(y)}`;
}
