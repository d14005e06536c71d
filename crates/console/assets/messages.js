// A failure, in words for a person.

import { ApiError } from './api.js';
import { prose } from './ui.js';

/**
 * In a form, `labelOf` gives the label of a field that the gateway names by its path.
 * @param {unknown} error
 * @param {{ labelOf?: (path: string) => string | undefined, isBesideField?: boolean }} place
 * @returns {Child}
 */
export function explain(error, { labelOf, isBesideField = false } = {}) {
  if (!(error instanceof ApiError)) {
    console.error(error);
    return `The console itself failed (${String(error)}). Reload the page, and report this if it stays.`;
  }
  if (error.code === 'organization_changed') {
    return 'Nothing was done, because another tab has signed in to a different organization.';
  }
  const message = isBesideField ? error.message.replace(`\`${error.field}\`: `, '') : error.message;
  const labelled = message.replace(/`([^`]+)`/g, (quoted, /** @type {string} */ path) => {
    const label = labelOf?.(path);
    return label ? `“${label}”` : quoted;
  });
  const { repositories } = error.details;
  const unnamed = Array.isArray(repositories)
    ? repositories.map(String).filter((name) => !message.includes(name))
    : [];
  return [prose(labelled), unnamed.length > 0 && ` (${unnamed.join(', ')})`];
}
