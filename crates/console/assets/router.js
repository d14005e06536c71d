// Moving between screens. `main.js` draws one on each `popstate`.

import { ROOT } from './api.js';

export const here = () => location.pathname.slice(ROOT.length).replace(/\/$/, '');

/** Draws the current screen again, from fresh data. */
export const redraw = () => dispatchEvent(new Event('popstate'));

export function go(path) {
  history.pushState(null, '', ROOT + path);
  redraw();
}

/** Changes the address, without drawing or a step in the history. */
export const rename = (path) => history.replaceState(null, '', ROOT + path);

addEventListener('click', (event) => {
  const href = event.target.closest('a')?.getAttribute('href');
  const isPlain = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
  if (isPlain && href?.startsWith(`${ROOT}/`)) {
    event.preventDefault();
    go(href.slice(ROOT.length));
  }
});
