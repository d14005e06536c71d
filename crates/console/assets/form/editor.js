// The form that changes a stored resource. It sends only what was changed, and when someone else
// has saved first, it shows their version with the person's edits on top.

import { toast } from '../action.js';
import { ApiError, hasCode } from '../api.js';
import { patchOf } from './changes.js';
import { Form } from './form.js';

/**
 * @template {{ id: string, configVersion: number }} Stored
 * @template Patch
 * @param {object} spec
 * @param {Stored} spec.stored
 * @param {() => Promise<Stored>} spec.reload
 * @param {(patch: Patch, stored: Stored) => Promise<unknown>} spec.save
 * @param {(f: import('./fields.js').Fields<Patch>, stored: Stored) => Child} spec.fields
 * @param {(stored: Stored) => object} [spec.startOf] What the fields show, if not `stored` itself.
 * @param {string[]} [spec.apart] The objects whose fields the API replaces one by one.
 */
export function editor({ stored, reload, save, fields, startOf = (same) => same, apart }) {
  let current = stored;
  const refresh = () => form.restart(startOf(current));
  /** @param {Patch} edited */
  const submit = async (edited) => {
    const changes = patchOf(current, form.untouched, /** @type {Values} */ (edited), apart);
    if (!Object.keys(changes).length) return toast('There is nothing to save.');
    try {
      await save(
        /** @type {Patch} */ ({ ...changes, configVersion: current.configVersion }),
        current,
      );
    } catch (error) {
      if (!hasCode(error, 'config_version_conflict')) throw error;
      current = await reload();
      refresh();
      const message =
        'not saved, because this was changed elsewhere meanwhile. The form now shows that ' +
        'change, with your edits on top. Check it, then press Save again';
      throw new ApiError(error.status, { code: error.code, message });
    }
  };
  /** @type {Form<Patch>} */
  const form = new Form({
    draft: stored.id,
    start: startOf(stored),
    fields: (f) => fields(f, current),
    buttons: [{ label: 'Save', submit }],
  });
  return { element: form.element, refresh };
}
