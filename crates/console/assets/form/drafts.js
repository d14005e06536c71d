// What was typed and not yet sent. A draft belongs to one tab and one organization, and outlasts
// moving between screens, a reload and the session's end. A secret stays in memory alone.

import { ROOT } from '../api.js';

/**
 * @typedef {object} Edit
 * @property {unknown} was
 * @property {unknown} now
 * @property {boolean} isSecret
 * @property {boolean} [isSent] It went to the gateway, and no answer has come.
 *
 * @typedef {Record<string, Edit>} Draft The edits of one form, by the keys of their fields.
 */

const PREFIX = `novo-draft:${ROOT}:`;

/** @type {Map<string, Draft>} */
const inMemory = new Map();
/** @type {Map<string, symbol>} Two forms share a draft when one is opened while the other is sent. */
const lastAuthors = new Map();
let owner = '';

/** @param {string} organizationId */
export function keepDraftsFor(organizationId) {
  owner = organizationId;
}

/**
 * The draft of this name, for the organization that is signed in now.
 * @param {string} name
 */
export function draftOf(name) {
  const key = `${PREFIX}${owner}:${name}`;
  const author = Symbol();
  const read = () => {
    /** @type {unknown} */
    const stored = JSON.parse(sessionStorage.getItem(key) ?? '{}');
    return inMemory.get(key) ?? /** @type {Draft} */ (stored);
  };
  return {
    read,
    /** @param {Draft} draft */
    write(draft) {
      lastAuthors.set(key, author);
      store(key, draft);
    },
    /** @param {boolean} isSent */
    markSent(isSent) {
      const draft = read();
      for (const edit of Object.values(draft)) edit.isSent = isSent;
      store(key, draft);
    },
    isTakenOver: () => lastAuthors.get(key) !== author,
  };
}

/** @type {(key: string, draft: Draft) => void} */
function store(key, draft) {
  inMemory.set(key, draft);
  const plain = Object.entries(draft).filter(([, edit]) => !edit.isSecret);
  sessionStorage.removeItem(key);
  try {
    if (plain.length) sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(plain)));
  } catch {
    // It is too large for the browser's storage, so it lasts only until a reload.
  }
}

export function forgetDrafts() {
  inMemory.clear();
  for (const key of Object.keys(sessionStorage)) {
    if (key.startsWith(PREFIX)) sessionStorage.removeItem(key);
  }
}
