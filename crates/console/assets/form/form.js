// The one way to make a form. It sends once, puts a refusal beside the field that it names, and
// keeps what was typed until it has been sent.

import { button, perform } from '../action.js';
import { ApiError, hasCode } from '../api.js';
import { fill, find, findAll, h } from '../dom.js';
import { explain } from '../messages.js';
import { drawn } from '../router.js';
import { swap } from '../steady.js';
import { isSame } from './changes.js';
import { draftOf } from './drafts.js';
import { applyConditions, clashWith, fieldsIn, pathsIn, valuesOf } from './field.js';
import { Fields } from './fields.js';

/**
 * @template Body
 * @typedef {object} FormSpec
 * @property {string | null} draft Names what is typed here, such as `key/new`. Null keeps nothing.
 * @property {object} [start] The values that the fields show at first.
 * @property {(f: Fields<Body>) => Child} fields
 * @property {({ label: string, style?: ButtonStyle, submit: (body: Body) => unknown } | false)[]} buttons
 *   Enter presses the first.
 */

/**
 * After a success it emits `done`.
 * @template Body
 * @param {FormSpec<Body>} spec
 */
export const form = (spec) => new Form(spec).element;

/**
 * What a form would send now.
 * @param {Element} element
 */
export function bodyOf(element) {
  const body = valuesOf(element);
  delete body.ui;
  return body;
}

/**
 * Returns a function from a field's path, or the end of it, to the field's label.
 * @param {Element} element
 * @returns {(name: string) => string | undefined}
 */
export const labelsOf = (element) => (name) =>
  pathsIn(element).find(({ path }) => path === name || path.endsWith(`.${name}`))?.field.label;

/**
 * A button inside a form, which has the gateway check some fields and saves nothing. A refusal
 * goes beside its field.
 * @param {string} label
 * @param {() => unknown} check
 */
export function checkButton(label, check) {
  const element = h('button.plain', { type: 'button' }, label);
  element.addEventListener('click', () => {
    const owner = element.form ?? element;
    clearRefusals(owner);
    perform(element, check, (error) => refusal(owner, error));
  });
  return element;
}

/** @param {Element} element */
function clearRefusals(element) {
  for (const earlier of findAll('.error', element)) earlier.remove();
}

/** @template Body */
export class Form {
  element = h('form.stack');
  /** @type {Values} What it would send before any edit. */
  untouched = {};

  #spec;
  #draft;
  #content = h('div.stack.fields');
  #restored = h('span.restored');
  /** @type {Map<string, unknown>} What each field showed before any edit. */
  #base = new Map();
  #isSending = false;

  /** @param {FormSpec<Body>} spec */
  constructor(spec) {
    this.#spec = spec;
    this.#draft = spec.draft === null ? null : draftOf(spec.draft);
    const buttons = spec.buttons.filter((each) => each !== false);
    const controls = buttons.map(({ label, style = 'primary' }) => h(`button.${style}`, {}, label));
    const footer = h('div.footer', {}, h('div.actions', {}, controls, this.#restored));
    fill(this.element, this.#content, footer);
    this.element.addEventListener('submit', (event) => {
      event.preventDefault();
      const pressed = controls.findIndex((each) => each === event.submitter);
      perform(
        this.element,
        () => this.#send(buttons[Math.max(pressed, 0)]?.submit),
        (error) => refusal(this.element, error),
      );
    });
    this.element.addEventListener('input', () => {
      applyConditions(this.element);
      this.#keepDraft();
    });
    this.element.addEventListener('invalid', ({ target }) => reveal(target), true);
    this.restart(spec.start);
  }

  /**
   * Shows other starting values, with the person's edits on top.
   * @param {object | undefined} start
   */
  restart(start) {
    this.#spec = { ...this.#spec, start };
    const fresh = h('div.stack', {}, this.#spec.fields(new Fields(start)));
    applyConditions(fresh);
    this.untouched = bodyOf(fresh);
    this.#base = typedIn(fresh);
    const clashes = this.#restoreDraft(fresh);
    applyConditions(fresh);
    if (this.element.isConnected) swap(this.#content, [...fresh.childNodes]);
    else fill(this.#content, [...fresh.childNodes]);
    this.#offerToDiscard(clashes);
    this.element.dispatchEvent(new Event('restart', { bubbles: true }));
  }

  /** @param {(body: Body) => unknown} [submit] */
  async #send(submit) {
    clearRefusals(this.element);
    const sent = this.#edits();
    this.#keepDraft();
    this.#draft?.markSent(true);
    this.#isSending = true;
    try {
      await submit?.(/** @type {Body} */ (bodyOf(this.element)));
    } catch (error) {
      if (!hasCode(error, 'no_answer')) this.#draft?.markSent(false);
      throw error;
    } finally {
      this.#isSending = false;
    }
    // What was typed while the request was under way is still a draft, here or in a newer form.
    for (const [key, { now }] of Object.entries(sent)) this.#base.set(key, now);
    if (!this.#draft?.isTakenOver()) this.#keepDraft();
    this.#offerToDiscard([]);
    // A dialog stays until the screen behind it is current.
    await drawn();
    this.element.dispatchEvent(new Event('done', { bubbles: true }));
  }

  #edits() {
    /** @type {import('./drafts.js').Draft} */
    const edits = {};
    const kept = this.#draft?.read() ?? {};
    for (const { key, element, typed } of fieldsIn(this.element)) {
      const [was, now] = [this.#base.get(key), typed()];
      const isSecret = Boolean(find('.masked, [type=password]', element));
      const isSent = kept[key]?.isSent && isSame(kept[key].now, now);
      if (!isSame(was, now)) edits[key] = { was, now, isSecret, isSent };
    }
    return edits;
  }

  #keepDraft() {
    this.#draft?.write(this.#edits());
  }

  /**
   * Returns the labels of the fields in which an edit covers a change that someone else has made.
   * @param {Element} scope
   */
  #restoreDraft(scope) {
    const draft = this.#draft?.read() ?? {};
    // An edit that has been saved must not come back when someone changes that field again.
    const open = Object.entries(draft).filter(
      ([key, { now }]) => !isSame(now, this.#base.get(key)),
    );
    if (open.length < Object.keys(draft).length) this.#draft?.write(Object.fromEntries(open));
    return fieldsIn(scope).flatMap((field) => {
      const { key, label, element, typed, retype } = field;
      const [edit, theirs] = [draft[key], typed()];
      if (!edit || isSame(edit.now, theirs)) return [];
      const clash = clashWith(field);
      retype(edit.now, edit.was);
      element.closest('details')?.setAttribute('open', '');
      if (isSame(edit.was, theirs)) return [];
      element.append(clash);
      return [label];
    });
  }

  /** @param {string[]} clashes */
  #offerToDiscard(clashes) {
    const discard = () => {
      this.#draft?.write({});
      this.restart(this.#spec.start);
      find('.footer button', this.element)?.focus();
    };
    const warning = clashes.length > 0 && ` Someone else has also changed: ${clashes.join(', ')}.`;
    const edits = Object.values(this.#edits());
    const state =
      !this.#isSending && edits.some(({ isSent }) => isSent)
        ? 'These edits were sent, and may have been saved. Check before you send them again.'
        : 'This shows your unsent edits.';
    fill(
      this.#restored,
      edits.length > 0 && [h('span', {}, state, warning), button('Discard them', discard, 'quiet')],
    );
  }
}

/** @param {Element} scope */
const typedIn = (scope) => new Map(fieldsIn(scope).map(({ key, typed }) => [key, typed()]));

/** @param {EventTarget | null} control */
function reveal(control) {
  if (!(control instanceof HTMLElement)) return;
  control.closest('details')?.setAttribute('open', '');
}

/**
 * Marks the field that a refusal names, and returns the words for beside the buttons.
 * @param {HTMLElement} element
 * @param {unknown} error
 */
function refusal(element, error) {
  const known = pathsIn(element);
  /** @type {(outer: string, inner: string) => boolean} */
  const holds = (outer, inner) => inner.startsWith(`${outer}.`) || inner.startsWith(`${outer}[`);
  const labelOf = labelsOf(element);
  const named = error instanceof ApiError ? error.field : '';
  const culprit =
    known.findLast(({ path }) => path === named || holds(path, named)) ??
    known.find(({ path }) => holds(named, path));
  if (!culprit) return explain(error, { labelOf });

  const { field } = culprit;
  const words = () => explain(error, { labelOf, isBesideField: true });
  const marker = field.element.appendChild(h('p.error', {}, words()));
  const control = find('input, select, textarea, button', field.element);
  reveal(control);
  control?.focus();
  marker.scrollIntoView({ block: 'nearest' });
  return [h('strong', {}, field.label), ': ', words()];
}
