// Moving between screens.

import { ROOT } from './api.js';

const LONGEST_LEAVING_MS = 15_000;

let draw = () => Promise.resolve();
let drawing = Promise.resolve();
let moves = 0;

export const here = () => location.pathname.slice(ROOT.length).replace(/\/$/, '');

/** Draws the current screen again, from fresh data. */
export function redraw() {
  drawing = draw();
}

/** Settles once the screen that was last asked for is shown. */
export const drawn = () => drawing;

/** @param {string} path */
export function go(path) {
  history.pushState(null, '', ROOT + path);
  arrive();
}

/**
 * Goes where a request leads, unless the person has gone elsewhere while it was under way.
 * @template Reply
 * @param {Promise<Reply>} request
 * @param {(reply: Reply) => string} pathOf
 */
export async function goAfter(request, pathOf) {
  const before = moves;
  const reply = await request;
  if (moves === before) go(pathOf(reply));
  return reply;
}

function arrive() {
  moves += 1;
  redraw();
}

/**
 * Changes the address, without drawing or a step in the history.
 * @param {string} path
 */
export function rename(path) {
  history.replaceState(null, '', ROOT + path);
}

/**
 * Starts a move to another site. The action that asked stays busy until the person comes back.
 * @param {() => void} move
 */
export function leave(move) {
  drawing = new Promise((resolve) => {
    addEventListener('pageshow', () => resolve(), { once: true });
    // They may also stop the browser before it has left.
    setTimeout(resolve, LONGEST_LEAVING_MS);
  });
  move();
}

/**
 * Calls `drawScreen` now, and whenever the address changes.
 * @param {() => Promise<void>} drawScreen
 */
export function start(drawScreen) {
  draw = drawScreen;
  addEventListener('popstate', arrive);
  addEventListener('click', (event) => {
    const href = event.target instanceof Element && event.target.closest('a')?.getAttribute('href');
    const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
    if (isPlain && href && href.startsWith(`${ROOT}/`)) {
      event.preventDefault();
      go(href.slice(ROOT.length));
    }
  });
  redraw();
}
