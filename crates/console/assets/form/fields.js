// The fields of a form. A field's name is its path in the request's body, such as `auth.type`.
// Names under `ui.` only steer the form, and are not sent.

import { valueAt } from './changes.js';
import { fill, findAll, h, setAttributes } from '../dom.js';
import { shortId } from '../names.js';
import { conditional, grouped, labelled, register } from './field.js';
import { listRows } from './list.js';

/**
 * @import { Options } from './field.js'
 * @import { Items } from './list.js'
 */

export const OMIT = Symbol();

const FILTER_FROM_OPTIONS = 12;

/**
 * Makes the fields of a request's `Body`.
 * @template Body
 */
export class Fields {
  #start;

  /** @param {unknown} start The values that the fields show at first. */
  constructor(start) {
    this.#start = start;
  }

  /** @type {(name: Path<Body>, label: string, options?: Options) => HTMLElement} */
  text = (name, label, options) =>
    this.#box(h('input'), name, label, options, (text) => text.trim());

  /** @type {(name: Path<Body>, label: string, options?: Options) => HTMLElement} */
  url = (name, label, options) =>
    this.text(name, label, { ...options, attributes: { type: 'url' } });

  /** @type {(name: Path<Body>, label: string, options?: Options) => HTMLElement} */
  number = (name, label, options) =>
    this.#box(h('input', { type: 'number', min: 0 }), name, label, options, Number);

  /** @type {(name: Path<Body>, label: string, options?: Options) => HTMLElement} */
  area = (name, label, options) =>
    this.#box(h('textarea', { rows: 4 }), name, label, options, String);

  /**
   * A list of texts, one on each line.
   * @type {(name: Path<Body>, label: string, options?: Options) => HTMLElement}
   */
  lines = (name, label, options) =>
    this.#box(h('textarea.mono', { rows: 2 }), name, label, options, (text) =>
      text
        .split('\n')
        .map((line) => line.trim())
        .filter(Boolean),
    );

  /**
   * A masked value, which no draft stores. Enter sends the form, and the space around a single
   * line is dropped. Several lines, such as a private key's, can be pasted and stay exact.
   * @type {(name: Path<Body>, label: string, options?: Options) => HTMLElement}
   */
  secret = (name, label, options) => {
    const control = h('textarea.masked', { rows: 1 });
    /** @param {string} text */
    const lineCount = (text) => text.trim().split('\n').length;
    const element = this.#box(control, name, label, options, (text) =>
      lineCount(text) > 1 ? text : text.trim(),
    );
    const note = element.appendChild(h('p.hint', { role: 'status' }));
    control.addEventListener('input', () => {
      const lines = lineCount(control.value);
      fill(note, lines > 1 && `It has ${lines} lines, and is stored exactly so.`);
    });
    control.addEventListener('keydown', (event) => {
      if (event.key !== 'Enter' || event.isComposing) return;
      event.preventDefault();
      control.form?.requestSubmit();
    });
    return element;
  };

  /**
   * @param {HTMLInputElement | HTMLTextAreaElement} control
   * @param {string} name
   * @param {string} label
   * @param {Options | undefined} options
   * @param {(text: string) => unknown} parse
   */
  #box(control, name, label, { empty = null, ...options } = {}, parse) {
    const { placeholder, attributes } = options;
    setAttributes(control, {
      autocomplete: 'off',
      spellcheck: 'false',
      placeholder,
      ...attributes,
    });
    const first = valueAt(this.#start, name) ?? null;
    control.value = textsOf([first ?? []].flat()).join('\n');
    const shown = control.value;
    if (Array.isArray(first) && !first.length && empty === null) {
      control.placeholder = 'None at all, as set through the API';
    }
    control.addEventListener('input', () => {
      const isBlank = control.required && !control.value.trim();
      control.setCustomValidity(isBlank ? 'Fill in this field.' : '');
    });
    return labelled(control, name, label, options, {
      read() {
        // Untouched, a value stays exact: an empty list, for one, is not the same as none.
        if (first !== null && control.value === shown) return first;
        return control.value.trim() ? parse(control.value) : sent(empty);
      },
      typed: () => control.value,
      retype(now) {
        control.value = String(now);
        control.dispatchEvent(new Event('input'));
      },
    });
  }

  /**
   * The choice `''` sends nothing. `more` is further choices, which the screen does not wait for.
   * @param {Path<Body>} name
   * @param {string} label
   * @param {Record<string, string>} choices
   * @param {Options & { more?: Promise<Record<string, string>>, parse?: (choice: string) => unknown }} options
   */
  select(name, label, choices, { more, parse = String, ...options } = {}) {
    const control = h('select');
    /** @type {Map<string, HTMLOptionElement>} */
    const offered = new Map();
    /** @param {Record<string, string>} further */
    const offer = (further) => {
      for (const [value, text] of Object.entries(further)) {
        const option = offered.get(value) ?? control.appendChild(h('option', { value }));
        offered.set(value, fill(option, text));
      }
    };
    /** @param {unknown} choice */
    const choose = (choice) => {
      const value = String(choice);
      if (!offered.has(value)) offer({ [value]: value });
      control.value = value;
    };
    offer(choices);
    const first = valueAt(this.#start, name) ?? null;
    if (first !== null) choose(first);
    const element = labelled(control, name, label, options, {
      read: () => (control.value ? parse(control.value) : undefined),
      typed: () => control.value,
      retype: choose,
    });
    more?.then(offer, () => {
      element.append(h('p.hint.warn', {}, 'The other choices did not load. Reload to get them.'));
    });
    return element;
  }

  /**
   * Yes, no, or left to a default that `unset` describes.
   * @type {(name: Path<Body>, label: string, unset: string, options?: Options) => HTMLElement}
   */
  optionalFlag = (name, label, unset, options) => {
    const choices = { '': unset, true: 'Yes', false: 'No' };
    return this.select(name, label, choices, { ...options, parse: (choice) => choice === 'true' });
  };

  /**
   * @param {Path<Body>} name
   * @param {string} label
   * @param {Options & { byDefault?: boolean }} options
   */
  check(name, label, { byDefault = false, ...options } = {}) {
    const checked = Boolean(valueAt(this.#start, name) ?? byDefault);
    const control = h('input', { type: 'checkbox', checked });
    const element = labelled(control, name, label, options, {
      read: () => control.checked,
      typed: () => control.checked,
      retype: (now) => (control.checked = Boolean(now)),
    });
    element.classList.add('check');
    return element;
  }

  /**
   * What was chosen before stays on offer, and keeps its order. `locked` cannot be newly ticked.
   * @param {Path<Body>} name
   * @param {string} label
   * @param {Record<string, Child>} choices
   * @param {Options & { locked?: string[] }} options
   */
  checklist(name, label, choices, { empty = [], locked = [], ...options } = {}) {
    const chosen = textsOf(valueAt(this.#start, name));
    const items = h('div.checklist');
    /** @type {Map<string, HTMLInputElement>} */
    const boxes = new Map();
    /** @param {string} value */
    const add = (value) => {
      const checked = chosen.includes(value);
      const disabled = !checked && locked.includes(value);
      const box = h('input', { type: 'checkbox', value, checked, disabled });
      items.append(h('label', {}, box, h('span', {}, choices[value] ?? value)));
      boxes.set(value, box);
      return box;
    };
    new Set([...chosen, ...Object.keys(choices)]).forEach(add);
    const ticked = () => [...boxes].filter(([, box]) => box.checked).map(([value]) => value);
    const filter = boxes.size >= FILTER_FROM_OPTIONS && filterOf(items, label);
    return grouped([filter, items], name, label, options, {
      read: () => (ticked().length ? ticked() : sent(empty)),
      typed: () => ticked().sort(),
      // Only the boxes that the person changed are set, so what another admin did to others stays.
      retype(now, was) {
        const [after, before] = [new Set(textsOf(now)), new Set(textsOf(was))];
        for (const value of new Set([...after, ...before])) {
          if (after.has(value) === before.has(value)) continue;
          (boxes.get(value) ?? add(value)).checked = after.has(value);
        }
      },
    });
  }

  /**
   * One of a few choices, each with a sentence on what it means. The first is the default.
   * @param {Path<Body>} name
   * @param {string} label
   * @param {{ value: string, label: string, hint: string }[]} offers
   */
  radios(name, label, offers) {
    const first = valueAt(this.#start, name) ?? offers[0]?.value;
    const group = h('div.radios');
    const boxes = offers.map(({ value, label: words, hint }) => {
      const box = h('input', { type: 'radio', name, value, checked: value === first });
      group.append(h('label', {}, box, h('span', {}, words), h('span.hint', {}, hint)));
      return box;
    });
    // Enter here would send the form.
    group.addEventListener('keydown', ignoreEnter);
    const read = () => boxes.find((box) => box.checked)?.value;
    /** @param {unknown} now */
    const retype = (now) => {
      for (const box of boxes) box.checked = box.value === now;
    };
    return grouped(group, name, label, {}, { read, typed: read, retype });
  }

  /**
   * A list of objects. `actions` gives further buttons, which read it or add to it.
   * `identifiedBy` names the field by which two people's edits of one row find each other.
   * @template {Path<Body>} Name
   * @param {Name} name
   * @param {string} label
   * @param {string} addLabel
   * @param {(row: Fields<ItemAt<Body, Name>>) => Child} fieldsOfRow
   * @param {Options & { isOrdered?: boolean, identifiedBy?: keyof ItemAt<Body, Name> & string, actions?: (items: Items<ItemAt<Body, Name>>) => Child }} options
   */
  list(name, label, addLabel, fieldsOfRow, { actions, ...options } = {}) {
    /** @param {Values} item */
    const fieldsOf = (item) => fieldsOfRow(new Fields(item));
    const { rows, add, show, read, insert, retype } = listRows(addLabel, fieldsOf, options);
    show(valueAt(this.#start, name));
    const items = /** @type {Items<ItemAt<Body, Name>>} */ ({ read, insert });
    const controls = [rows, h('div.actions', {}, add, actions?.(items))];
    return grouped(controls, name, label, options, { read, typed: read, retype });
  }

  /**
   * Sends `value`, unless a later field sets something under the same name.
   * @type {(name: Path<Body>, value: unknown) => HTMLElement}
   */
  fixed = (name, value) =>
    register(h('span.fixed'), name, '', {}, { read: () => value, typed: () => null, retype() {} });

  /**
   * Fields that are shown, and sent, only while an earlier field has the `wanted` value, or passes
   * that test. One that is itself not shown has the value undefined.
   * @param {Path<Body>} name
   * @param {string | ((value: unknown) => boolean)} wanted
   * @param {Child[]} content
   */
  when(name, wanted, ...content) {
    return conditional(content, (values) => {
      const value = valueAt(values, name);
      return typeof wanted === 'function' ? wanted(value) : value === wanted;
    });
  }
}

/**
 * Turns resources into the choices of a select or a checklist. Namesakes show the end of their id.
 * @param {{ id: string, name: string | null, enabled?: boolean }[]} resources
 * @returns {Record<string, string>}
 */
export function choices(resources) {
  const byName = Map.groupBy(resources, ({ id, name }) => name ?? id);
  return Object.fromEntries(
    resources.map(({ id, name, enabled = true }) => {
      const hasNamesake = Number(byName.get(name ?? id)?.length) > 1;
      const notes = [hasNamesake && shortId(id), !enabled && 'disabled'].filter(Boolean);
      return [id, `${name ?? id}${notes.length ? ` (${notes.join(', ')})` : ''}`];
    }),
  );
}

/** @type {(title: string, ...content: Child[]) => HTMLElement} */
export const advanced = (title, ...content) =>
  h('details.advanced', {}, h('summary', {}, title), h('div.stack', {}, content));

/** @param {Child[]} content */
export const pair = (...content) => h('div.pair', {}, content);

/** @param {unknown} empty */
const sent = (empty) => (empty === OMIT ? undefined : empty);

/** @param {unknown} list */
const textsOf = (list) => (Array.isArray(list) ? list.map(String) : []);

/**
 * @param {HTMLElement} items
 * @param {string} label
 */
function filterOf(items, label) {
  const box = h('input', {
    type: 'search',
    placeholder: 'Filter',
    'aria-label': `Filter ${label}`,
  });
  box.addEventListener('input', () => {
    const words = box.value.toLowerCase();
    for (const item of findAll('label', items)) {
      item.hidden = !item.textContent.toLowerCase().includes(words);
    }
  });
  // Enter here would send the form.
  box.addEventListener('keydown', ignoreEnter);
  return box;
}

/** @param {KeyboardEvent} event */
function ignoreEnter(event) {
  if (event.key === 'Enter') event.preventDefault();
}
