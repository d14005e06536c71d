// Single keys that move through a screen. None may send anything, since a key can be a stray one.

import { find, h } from './dom.js';

const TYPED_IN = 'textarea, select, input:not([type=checkbox], [type=radio])';

/**
 * Listens until the screen is left, and returns the line that tells of the keys.
 * @param {AbortSignal} signal
 * @param {[key: string, words: string, act: () => unknown][]} keys
 */
export function shortcuts(signal, keys) {
  /** @param {KeyboardEvent} event */
  const listen = (event) => {
    const { key, target, ctrlKey, metaKey, altKey } = event;
    const isTyping = target instanceof Element && target.matches(TYPED_IN);
    const act = keys.find(([wanted]) => wanted === key)?.[2];
    if (!act || isTyping || ctrlKey || metaKey || altKey || find('dialog')) return;
    event.preventDefault();
    act();
  };
  addEventListener('keydown', listen, { signal });
  return h(
    'p.hint.shortcuts',
    {},
    keys.map(([key, words]) => h('span', {}, h('kbd', {}, key), ' ', words)),
  );
}
