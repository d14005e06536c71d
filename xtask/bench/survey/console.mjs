// Times the console's screens in Chromium, and reports the requests that each one made.

import { ADMIN_KEY, withConsole } from '../../../tests/system/console/browser.mjs';
import { answerEach } from './answer.mjs';

/** Runs in the page. With a path it goes there, as a link would; without, the page is loading. */
async function drawn(path) {
  const heading = () => document.querySelector('h1');
  const [before, start] = path ? [heading(), performance.now()] : [null, 0];
  if (path) {
    performance.clearResourceTimings();
    history.pushState(null, '', `/console${path}`);
    dispatchEvent(new Event('popstate'));
  }
  while (heading() === before) {
    await new Promise((changed) => {
      new MutationObserver((_, observer) => changed(observer.disconnect())).observe(document, {
        childList: true,
        subtree: true,
      });
    });
  }
  // Reading the text makes the browser lay the screen out, which a person waits for too.
  const text = document.querySelector('main').innerText;
  const millis = performance.now() - start;
  const requests = performance.getEntriesByType('resource');
  return {
    millis,
    text,
    spans: requests.map((each) => [each.startTime, each.responseEnd]),
    bytes: requests.reduce((sum, each) => sum + each.encodedBodySize, 0),
  };
}

await withConsole(async ({ page, open, signIn }) => {
  await open('/');
  await signIn(ADMIN_KEY);
  await answerEach(async ({ path, isLoaded }) => {
    if (isLoaded) return page.evaluate(drawn, path);
    await open(path);
    return page.evaluate(drawn);
  });
});
