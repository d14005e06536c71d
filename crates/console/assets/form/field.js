// What every kind of field has in common, and how a form finds and reads its fields.

import { isObject, setAt } from './changes.js';
import { find, findAll, h } from '../dom.js';
import { prose } from '../ui.js';

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string} key Tells it from another field of the same name.
 * @property {string} label
 * @property {HTMLElement} element
 * @property {() => unknown} read What the request gets. Undefined leaves the field out.
 * @property {() => unknown} typed What the person sees in it, as JSON.
 * @property {(now: unknown, was: unknown) => void} retype Makes an earlier edit again.
 *
 * @typedef {Pick<Field, 'read' | 'typed' | 'retype'>} Behaviour
 *
 * @typedef {object} Options
 * @property {string | false} [hint]
 * @property {string} [key] Needed where two fields share a name.
 * @property {unknown} [empty] What an empty field sends, if not null. `OMIT` sends nothing.
 * @property {boolean} [required]
 * @property {string} [placeholder]
 * @property {Attributes} [attributes]
 */

/** @type {WeakMap<Element, Field>} */
const fields = new WeakMap();
/** @type {WeakMap<Element, (values: Values) => boolean>} */
const conditions = new WeakMap();
let lastId = 0;

/** @type {(element: HTMLElement, name: string, label: string, options: Options, behaviour: Behaviour) => HTMLElement} */
export const register = (element, name, label, { key = '' }, behaviour) => {
  element.dataset.name = name;
  fields.set(element, { name, key: name + key, label, element, ...behaviour });
  return element;
};

/**
 * A field of one control.
 * @type {typeof register}
 */
export const labelled = (control, name, label, options, behaviour) => {
  const { hint, required = false } = options;
  control.id = `field-${++lastId}`;
  control.toggleAttribute('required', required);
  if (hint) control.setAttribute('aria-describedby', `${control.id}-hint`);
  const help = hint && h('p.hint', { id: `${control.id}-hint` }, prose(hint));
  const element = h('div.field', {}, h('label', { for: control.id }, label), control, help);
  return register(element, name, label, options, behaviour);
};

/**
 * A field of several controls.
 * @type {(controls: Child, name: string, label: string, options: Options, behaviour: Behaviour) => HTMLElement}
 */
export const grouped = (controls, name, label, options, behaviour) => {
  const help = options.hint && h('p.hint', {}, prose(options.hint));
  const element = h('fieldset.field', {}, h('legend', {}, label), controls, help);
  return register(element, name, label, options, behaviour);
};

/** @param {Child[]} content */
export const warning = (...content) => h('p.hint.warn', {}, content);

/**
 * The mark for a field in which an edit covers someone else's.
 * @param {Field} theirs The field while it shows their value.
 */
export function clashWith({ element, typed }) {
  const value = typed();
  const words =
    typeof value === 'string' && (find('option:checked', element)?.textContent ?? value);
  return warning('Someone else has changed this too', words && [', to: ', words]);
}

/**
 * @param {Child} content
 * @param {(values: Values) => boolean} condition
 */
export function conditional(content, condition) {
  const group = h('fieldset.stack.conditional', {}, content);
  conditions.set(group, condition);
  return group;
}

/** @param {Element} form */
export function applyConditions(form) {
  for (const group of findAll('.conditional', form)) {
    const isShown = conditions.get(group)?.(valuesOf(group.closest('.list-row') ?? form));
    group.hidden = !isShown;
    // Otherwise a required field that is out of sight would stop the form.
    group.toggleAttribute('disabled', !isShown);
  }
}

/**
 * The fields of a form, or of one row of a list, whether they are shown or not.
 * @param {Element} scope
 */
export const fieldsIn = (scope) =>
  findAll('[data-name]', scope)
    .filter((each) => (each.closest('.list-row') ?? scope) === scope)
    .flatMap((each) => fields.get(each) ?? []);

/** @param {Element} scope */
const shownIn = (scope) => fieldsIn(scope).filter(({ element }) => !element.closest('[hidden]'));

/**
 * What the shown fields hold. Every other field is there as undefined, which JSON leaves out, so
 * that it can be told from one that the form does not know.
 * @param {Element} scope
 */
export function valuesOf(scope) {
  /** @type {Values} */
  const values = {};
  for (const { name, read } of shownIn(scope)) {
    const value = read();
    if (value !== undefined) setAt(values, name, value);
  }
  for (const { name } of fieldsIn(scope)) markAsKnown(values, name);
  return values;
}

/**
 * @param {unknown} values
 * @param {string} path
 */
function markAsKnown(values, path) {
  if (!isObject(values)) return;
  const [key = '', ...rest] = path.split('.');
  if (!(key in values)) values[key] = undefined;
  if (rest.length) markAsKnown(values[key], rest.join('.'));
}

/**
 * The fields that a person can see, by the paths that the API names in a refusal.
 * @param {Element} scope
 * @returns {{ path: string, field: Field }[]}
 */
export function pathsIn(scope, prefix = '') {
  return shownIn(scope)
    .filter(({ label }) => label)
    .flatMap((field) => {
      const path = prefix + field.name;
      const rows = findAll('.list-row', field.element);
      return [{ path, field }, ...rows.flatMap((row, index) => pathsIn(row, `${path}[${index}].`))];
    });
}
