// The form that changes a stored resource. It sends only what was changed, and when someone else
// has saved first, it shows their version with the person's edits on top.

import { toast } from '../action.js';
import { ApiError, hasCode } from '../api.js';
import { redraw } from '../router.js';
import { patchOf } from './changes.js';
import { Form, bodyOf } from './form.js';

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
 * @param {(stored: Stored) => void} [spec.onReload] Brings the rest of the screen up to date.
 */
export function editor({
  stored,
  reload,
  save,
  fields,
  startOf = (same) => same,
  apart,
  onReload,
}) {
  let current = stored;
  let wasUnanswered = false;
  /** @param {unknown} edited */
  const changesIn = (edited) =>
    patchOf(current, form.untouched, /** @type {Values} */ (edited), apart);
  const refresh = () => form.restart(startOf(current));
  /** @param {Patch} edited */
  const submit = async (edited) => {
    const changes = changesIn(edited);
    if (!Object.keys(changes).length) return toast('There is nothing to save.');
    try {
      await save(
        /** @type {Patch} */ ({ ...changes, configVersion: current.configVersion }),
        current,
      );
    } catch (error) {
      wasUnanswered ||= hasCode(error, 'no_answer');
      if (!hasCode(error, 'config_version_conflict')) throw error;
      current = await reload();
      refresh();
      onReload?.(current);
      if (form.element.closest('dialog')) redraw();
      if (!Object.keys(changesIn(bodyOf(form.element))).length)
        return toast('This is saved already.');
      const cause = wasUnanswered
        ? 'has changed meanwhile, perhaps by your own Save that got no answer'
        : 'was changed elsewhere meanwhile';
      const message =
        `not saved, because this ${cause}. The form now shows that change, with your edits on ` +
        'top. Check it, then press Save again';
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
