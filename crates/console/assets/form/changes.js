// JSON values, read and written by dotted paths, and the `PATCH` between two states of a form.

/**
 * @param {unknown} value
 * @returns {value is Values}
 */
export const isObject = (value) =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/**
 * @param {unknown} one
 * @param {unknown} other
 */
export const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * What is at `path`, or undefined if any step of it is missing.
 * @param {unknown} values
 * @param {string} path
 */
export const valueAt = (values, path) =>
  path.split('.').reduce((object, key) => (isObject(object) ? object[key] : undefined), values);

/**
 * @param {Values} values
 * @param {string} path
 * @param {unknown} value
 */
export function setAt(values, path, value) {
  const [key = '', ...rest] = path.split('.');
  if (!rest.length) return void (values[key] = value);
  const inner = isObject(values[key]) ? values[key] : (values[key] = {});
  setAt(inner, rest.join('.'), value);
}

/**
 * The fields that the person changed. The API replaces a field whole, so each keeps whatever it
 * has stored that the form does not show.
 * @param {unknown} stored
 * @param {Values} untouched What the form gave before any edit.
 * @param {Values} edited
 * @param {string[]} apart The objects whose fields the API replaces one by one.
 * @returns {Values}
 */
export function patchOf(stored, untouched, edited, apart = []) {
  /** @type {Values} */
  const patch = {};
  for (const key of Object.keys({ ...untouched, ...edited })) {
    const [kept, was, now] = [valueAt(stored, key), untouched[key], edited[key]];
    if (isSame(was, now)) continue;
    patch[key] =
      apart.includes(key) && isObject(was) && isObject(now)
        ? patchOf(kept, was, now)
        : withUnshown(kept, was, now ?? null);
  }
  return patch;
}

/**
 * @param {unknown} stored
 * @param {unknown} untouched
 * @param {unknown} edited
 * @returns {unknown}
 */
function withUnshown(stored, untouched, edited) {
  if (!isObject(stored) || !isObject(untouched) || !isObject(edited)) return edited;
  // An object of another `type` has other fields.
  if (stored.type !== edited.type) return edited;
  const merged = Object.fromEntries(Object.entries(stored).filter(([key]) => !(key in untouched)));
  for (const [key, value] of Object.entries(edited)) {
    if (value !== undefined) merged[key] = withUnshown(stored[key], untouched[key], value);
  }
  return merged;
}
