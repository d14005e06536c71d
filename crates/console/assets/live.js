// Parts of a screen that arrive late, or keep themselves current.

import { button, rescueFailures } from './action.js';
import { pageOf, queryString } from './api.js';
import { fill, find, findAll, h } from './dom.js';
import { explain } from './messages.js';
import { namer } from './names.js';
import { here } from './router.js';
import { swap } from './steady.js';
import { link, muted, notice, rows } from './ui.js';

const POLL_MS = 1500;
/** After a slow answer, such as a large diff, the rest is this many times as long. */
const REST_FACTOR = 10;
const LONGEST_REST_MS = 15_000;

/** @type {Map<unknown, unknown>} The error of each step that is failing. */
const failing = new Map();

/**
 * Calls `step` until the screen is left, resting while nobody looks.
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} step
 */
export function poll(signal, step) {
  const recover = () => failing.delete(step) && showStaleness();
  const turn = async () => {
    if (signal.aborted) return recover();
    const started = performance.now();
    if (!document.hidden) {
      await step().then(recover, (/** @type {unknown} */ error) => {
        if (!signal.aborted) failing.set(step, error);
        showStaleness();
      });
    }
    const earnedMs = REST_FACTOR * (performance.now() - started);
    setTimeout(() => void turn(), Math.min(Math.max(earnedMs, POLL_MS), LONGEST_REST_MS));
  };
  signal.addEventListener('abort', recover);
  setTimeout(() => void turn(), POLL_MS);
}

function showStaleness() {
  const [error] = failing.values();
  const warning =
    failing.size > 0 && notice('warn', 'This page may be out of date. ', explain(error));
  for (const tray of findAll('#stale')) fill(tray, warning);
}

/**
 * A region that is drawn again whenever what `load` returns has changed.
 * @template Data
 * @param {AbortSignal} signal
 * @param {() => Promise<Data>} load
 * @param {(data: Data) => Child | Promise<Child>} draw
 */
export async function live(signal, load, draw) {
  const region = h('div.stack');
  const first = await load();
  fill(region, await draw(first));
  let shown = JSON.stringify(first);
  poll(signal, async () => {
    const data = await load();
    if (shown === JSON.stringify(data)) return;
    const content = await draw(data);
    // A button that is at work must not give way to one that could be pressed again.
    if (find('[aria-busy]', region)) return;
    shown = JSON.stringify(data);
    rescueFailures(region);
    swap(region, content);
  });
  return region;
}

/**
 * A region that the screen does not wait for. If `load` fails, it says why and offers another try.
 * @param {string} meanwhile
 * @param {() => Promise<Child>} load
 */
export function later(meanwhile, load) {
  const region = h('div.stack', { 'aria-live': 'polite' }, meanwhile && muted(meanwhile));
  const attempt = async () => {
    const content = await load().catch((/** @type {unknown} */ error) => [
      notice('bad', explain(error)),
      h('div.actions', {}, button('Try again', attempt)),
    ]);
    swap(region, content);
  };
  void attempt();
  return region;
}

/**
 * One page of a list that keeps itself current. `query` holds its filters and cursor.
 * @template {Api.ListRoute} Route
 * @param {Pick<Visit, 'signal' | 'query'>} visit
 * @param {Route} route
 * @param {object} shape
 * @param {(item: Api.Item<Route>, name: (id: string) => string) => Row} shape.describe
 * @param {string} shape.empty What it says when the whole list is empty.
 * @param {(item: Api.Item<Route>) => (string | null | undefined)[]} [shape.idsOf] Those to name.
 * @param {(items: Api.Item<Route>[], empty: string) => Child} [shape.layOut] If not one list.
 * @param {object} [shape.filters] What to ask for, if not `query` as it stands.
 */
export function feed(
  { signal, query },
  route,
  { describe, empty, idsOf = () => [], filters = query, layOut },
) {
  /** @type {(cursor: string | null, label: string) => Child} */
  const from = (cursor, label) => link(`${here()}?${queryString({ ...query, cursor })}`, label);
  const emptyText = query.cursor ? 'This older page is empty. Newer ones may not be.' : empty;
  return live(
    signal,
    () => pageOf(route, { ...filters, cursor: query.cursor }),
    async ({ data, hasMore, nextCursor }) => {
      const name = await namer(data.flatMap(idsOf));
      const pages = [query.cursor && from(null, 'Newest'), hasMore && from(nextCursor, 'Older')];
      return [
        layOut?.(data, emptyText) ??
          rows(
            /** @type {(Api.Item<Route> & object)[]} */ (data),
            (item) => describe(item, name),
            emptyText,
          ),
        h('nav.actions', { 'aria-label': 'Pages' }, pages),
      ];
    },
  );
}
