// Pressing a button while its request goes wrong.

import assert from 'node:assert/strict';

/** `sends` is a method and the end of a path, such as `POST /keys`. */
export function isRequest(request, sends) {
  const [method, ending] = sends.split(' ');
  const { pathname } = new URL(request.url());
  return (
    request.method() === method && pathname.endsWith(ending) && !/names|preview/.test(pathname)
  );
}

export async function pressByKeyboard(target) {
  const page = target.page();
  await target.and(page.locator(':not([aria-disabled])')).waitFor();
  // Stepping off it and back shows that it lies on the way that Tab takes.
  await target.focus();
  await page.keyboard.press('Shift+Tab');
  await page.keyboard.press('Tab');
  assert.ok(await target.evaluate((element) => element === document.activeElement));
  await page.keyboard.press('Enter');
}

/** By keyboard while the gateway refuses, then by a click while the network is cut. */
export async function failBothWays(page, target, sends, afterEach = () => {}) {
  const error = { code: 'refused', message: 'it was refused', details: {} };
  const ways = [
    [
      () => pressByKeyboard(target),
      (route) => route.fulfill({ status: 409, json: { error } }),
      'It was refused',
    ],
    [() => target.click(), (route) => route.abort(), 'did not answer'],
  ];
  for (const [press, fail, words] of ways) {
    const handle = (route) => (isRequest(route.request(), sends) ? fail(route) : route.fallback());
    const address = new RegExp(`/console(?!/assets).*${sends.split(' ')[1]}(\\?|$)`);
    await page.route(address, handle);
    await press();
    const failure = page.locator('.failure, dialog .notice.bad').filter({ hasText: words });
    const isInView = await failure.evaluate((element) => {
      const { x, y, width, height } = element.getBoundingClientRect();
      return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
    });
    assert.ok(isInView, `"${words}" is out of sight`);
    await page.unroute(address, handle);
    await afterEach();
  }
}
