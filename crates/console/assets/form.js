// Forms that read as API requests. A field's name is its path in the body, such as `auth.type`.
// Names under `ui.` only steer the form, and are not sent.

import { fill, h } from './dom.js';
import { button, dialog, notice, prose, toast, whileBusy } from './ui.js';

/** As a field's `empty`: send nothing, where the default is to send null. */
export const OMIT = Symbol();

const FILTER_FROM_OPTIONS = 12;
const readers = new WeakMap();
const conditions = new WeakMap();
let lastId = 0;

/** Makes fields that start from `initial`. Each takes `(name, label, {hint, empty, …attributes})`. */
export function fieldsOf(initial = {}) {
  const start = (name) => name.split('.').reduce((object, key) => object?.[key], initial);
  const typed =
    (tag, fixedAttributes, show, parse) =>
    (name, label, options = {}) => {
      const { hint, empty = null, ...attributes } = options;
      const control = h(tag, {
        autocomplete: 'off',
        spellcheck: 'false',
        ...fixedAttributes,
        ...attributes,
      });
      const first = start(name) ?? null;
      control.value = first === null ? '' : show(first);
      const shown = control.value;
      if (first?.length === 0 && empty === null)
        control.placeholder = 'None at all, as set through the API';
      return labelled(name, label, hint, control, () => {
        // Untouched, a value stays exact: an empty list, for one, is not the same as none.
        if (first !== null && control.value === shown) return first;
        return control.value.trim() ? parse(control.value) : empty;
      });
    };
  const splitLines = (text) =>
    text
      .split('\n')
      .map((line) => line.trim())
      .filter(Boolean);
  return {
    text: typed('input', {}, String, (text) => text.trim()),
    number: typed('input', { type: 'number', min: 0 }, String, Number),
    area: typed('textarea', { rows: 4 }, String, String),
    lines: typed('textarea.mono', { rows: 2 }, (items) => items.join('\n'), splitLines),
    select: (name, ...rest) => select(name, start(name), ...rest),
    check: (name, ...rest) => check(name, start(name), ...rest),
    optionalFlag: (name, ...rest) => optionalFlag(name, start(name), ...rest),
    checklist: (name, ...rest) => checklist(name, start(name) ?? [], ...rest),
    list: (name, ...rest) => list(name, start(name) ?? [], ...rest),
  };
}

/** Turns resources into the options of a select or a checklist. */
export const choices = (resources) =>
  Object.fromEntries(resources.map(({ id, name }) => [id, name ?? id]));

function field(name, element, read) {
  element.dataset.name = name;
  readers.set(element, read);
  return element;
}

function labelled(name, label, hint, control, read, selector = 'div.field') {
  control.id = `field-${++lastId}`;
  if (hint) control.setAttribute('aria-describedby', `${control.id}-hint`);
  const help = hint && h('p.hint', { id: `${control.id}-hint` }, prose(hint));
  return field(name, h(selector, {}, h('label', { for: control.id }, label), control, help), read);
}

/** `more` is a promise of further options, which the screen does not wait for. */
function select(name, first, label, options, { hint, required, more } = {}) {
  const all = first && !(first in options) ? { ...options, [first]: first } : options;
  const option = ([value, text]) => h('option', { value, selected: value === first }, text);
  const control = h('select', { required }, Object.entries(all).map(option));
  const add = (further) => {
    for (const entry of Object.entries(further)) if (!(entry[0] in all)) control.add(option(entry));
  };
  more?.then(add, (error) => toast(error.message, 'bad'));
  return labelled(name, label, hint, control, () => control.value || OMIT);
}

function check(name, checked, label, { hint } = {}) {
  const control = h('input', { type: 'checkbox', checked });
  return labelled(name, label, hint, control, () => control.checked, 'div.field.check');
}

/** Yes, no, or left to a default that `unset` describes. */
function optionalFlag(name, first, label, unset, { hint } = {}) {
  const option = ([value, text]) => h('option', { value, selected: value === String(first) }, text);
  const control = h('select', {}, Object.entries({ '': unset, true: 'Yes', false: 'No' }).map(option));
  return labelled(name, label, hint, control, () => (control.value ? control.value === 'true' : OMIT));
}

/** What was chosen before stays on offer, and keeps its order. */
function checklist(name, chosen, label, options, { hint, empty = [], locked = [] } = {}) {
  const boxes = [...new Set([...chosen, ...Object.keys(options)])].map((value) => {
    const checked = chosen.includes(value);
    return h('input', {
      type: 'checkbox',
      value,
      checked,
      disabled: !checked && locked.includes(value),
    });
  });
  const items = boxes.map((box) =>
    h('label', {}, box, h('span', {}, options[box.value] ?? box.value)),
  );
  const oninput = ({ target }) => {
    const words = target.value.toLowerCase();
    for (const item of items) item.hidden = !item.textContent.toLowerCase().includes(words);
  };
  const filter = {
    type: 'search',
    placeholder: 'Filter',
    'aria-label': `Filter ${label}`,
    oninput,
  };
  const element = h(
    'fieldset.field',
    {},
    h('legend', {}, label),
    items.length >= FILTER_FROM_OPTIONS && h('input', filter),
    h('div.checklist', {}, items.length ? items : h('span.muted', {}, 'There are none yet.')),
    hint && h('p.hint', {}, prose(hint)),
  );
  return field(name, element, () => {
    const values = boxes.filter((box) => box.checked).map((box) => box.value);
    return values.length ? values : empty;
  });
}

/** A list of objects. `fieldsOfRow` gets the field makers of one. */
function list(name, items, label, addLabel, fieldsOfRow) {
  const row = (item) => {
    const remove = () => {
      element.remove();
      add.focus();
      announce();
    };
    const element = h(
      'div.list-row',
      {},
      fieldsOfRow(fieldsOf(item)),
      button('Remove', remove, 'quiet'),
    );
    return element;
  };
  const body = h('div.stack', {}, items.map(row));
  const announce = () => body.dispatchEvent(new Event('input', { bubbles: true }));
  const add = button(addLabel, () => {
    body.appendChild(row({})).querySelector('input, select').focus();
    announce();
  });
  const element = h('fieldset.field', {}, h('legend', {}, label), body, add);
  return field(name, element, () => [...body.children].map(valuesOf));
}

/** Sends `value`, unless a later field sets something under the same name. */
export const fixed = (name, value) => field(name, h('span.fixed'), () => value);

/** Fields that are shown, and sent, only while `condition` holds for the form's values. */
export function when(condition, ...content) {
  const group = h('fieldset.stack.conditional', {}, content);
  conditions.set(group, condition);
  return group;
}

export const advanced = (title, ...content) =>
  h('details.advanced', {}, h('summary', {}, title), h('div.stack', {}, content));

export const pair = (...content) => h('div.pair', {}, content);

function fieldsIn(scope) {
  const isOwn = (each) => (each.parentElement.closest('.list-row') ?? scope) === scope;
  return [...scope.querySelectorAll('[data-name]')].filter(
    (each) => isOwn(each) && !each.closest('[hidden]'),
  );
}

export function valuesOf(scope) {
  const values = {};
  for (const element of fieldsIn(scope)) {
    const value = readers.get(element)();
    if (value === OMIT) continue;
    const path = element.dataset.name.split('.');
    const key = path.pop();
    path.reduce((object, step) => (object[step] ??= {}), values)[key] = value;
  }
  return values;
}

function applyConditions(element) {
  for (const group of element.querySelectorAll('.conditional')) {
    group.hidden = group.disabled = !conditions.get(group)(valuesOf(element));
  }
}

function reveal(control) {
  control?.closest('details')?.setAttribute('open', '');
  control?.focus();
}

/** Puts a refusal beside the field that it names, or else above the buttons. */
function showError(element, { message, details = {} }) {
  const path = details.field ?? '';
  const isAbout = ({ dataset: { name } }) =>
    path === name || ['.', '['].some((next) => path.startsWith(name + next));
  const culprit = fieldsIn(element).findLast((each) => isAbout(each) && each.matches('.field'));
  const text = culprit?.dataset.name === path ? message.replace(`\`${path}\`: `, '') : message;
  const named = details.repositories && ` (${details.repositories.join(', ')})`;
  const error = h('p.error', { role: 'alert' }, prose(text), named);
  if (culprit) culprit.append(error);
  else element.lastElementChild.before(error);
  reveal(culprit?.querySelector('input, select, textarea'));
}

/** `buttons` are `{label, style, submit(body)}`. The first is the default. */
export function form(content, ...buttons) {
  const controls = buttons.map(({ label, style = 'primary' }) => h(`button.${style}`, {}, label));
  const onsubmit = (event) => {
    event.preventDefault();
    const index = Math.max(controls.indexOf(event.submitter), 0);
    const body = valuesOf(element);
    delete body.ui;
    element.querySelector('.error')?.remove();
    whileBusy(element, () => buttons[index].submit(body)).catch((error) =>
      showError(element, error),
    );
  };
  const oninput = () => applyConditions(element);
  const element = h('form.stack', { onsubmit, oninput }, content, h('div.actions', {}, controls));
  element.addEventListener('invalid', ({ target }) => reveal(target), true);
  applyConditions(element);
  return element;
}

/** A form in a dialog. It closes after `submit`, unless that returns something to show instead. */
export function formDialog(title, content, ...buttons) {
  const body = h('div.stack');
  const closing = ({ submit, ...rest }) => ({
    ...rest,
    async submit(values) {
      const result = await submit(values);
      if (!result) return element.close();
      fill(body, result).querySelector('button')?.focus();
    },
  });
  const element = dialog(title, fill(body, form(content, ...buttons.map(closing))));
  return element;
}

/** Asks before something that cannot be undone. */
export function confirm(title, consequence, label, action) {
  const submit = async () => void (await action());
  formDialog(title, notice('warn', prose(consequence)), { label, style: 'danger', submit });
}
