// Parts of a screen that keep themselves current.

import { api, queryString } from './api.js';
import { fill, h } from './dom.js';
import { namer } from './names.js';
import { here } from './router.js';
import { link, rows } from './ui.js';

const POLL_MS = 1500;
/** After a slow answer, such as a large diff, the rest is this many times as long. */
const REST_FACTOR = 10;
const LONGEST_REST_MS = 15_000;

/** Calls `step` until the screen is left, resting while nobody looks. */
export async function poll(signal, step) {
  for (let restMs = POLL_MS; ;) {
    await new Promise((resolve) => setTimeout(resolve, restMs));
    if (signal.aborted) return;
    if (document.hidden) continue;
    const started = performance.now();
    const isStale = await step().then(
      () => false,
      () => true,
    );
    document.body.classList.toggle('stale', isStale);
    const earnedMs = REST_FACTOR * (performance.now() - started);
    restMs = Math.min(Math.max(earnedMs, POLL_MS), LONGEST_REST_MS);
  }
}

/** A region that is drawn again whenever what `load` returns has changed. */
export async function live(signal, load, draw) {
  const region = h('div.stack');
  let shown;
  const update = async () => {
    const data = await load();
    if (shown === JSON.stringify(data)) return;
    const content = await draw(data);
    shown = JSON.stringify(data);
    const focused = region.contains(document.activeElement) && document.activeElement.href;
    fill(region, content);
    [...region.querySelectorAll('a')].find((each) => each.href === focused)?.focus();
  };
  await update();
  poll(signal, update);
  return region;
}

/**
 * One page of an API list that keeps itself current. `query` holds its filters and cursor.
 * `describe` gets an item, and a function that names the ids which `idsOf` finds in it.
 */
export function feed({ signal, query }, path, describe, emptyText, idsOf = () => []) {
  const from = (cursor, label) => link(`${here()}?${queryString({ ...query, cursor })}`, label);
  const draw = async (page) => {
    const name = await namer(page.data.flatMap(idsOf));
    return [
      rows(page.data, (item) => describe(item, name), emptyText),
      h(
        'nav.actions',
        { 'aria-label': 'Pages' },
        query.cursor && from(null, 'Newest'),
        page.hasMore && from(page.nextCursor, 'Older'),
      ),
    ];
  };
  return live(signal, () => api.get(path, query), draw);
}
