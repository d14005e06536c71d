// Headless Chromium on the gateway that NOVO_URL names. With SCREENSHOTS set to a folder, each
// inspected screen is saved there in light, in dark and at a phone's width.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';

export const { NOVO_URL, ADMIN_KEY } = process.env;
const { SCREENSHOTS, PATH } = process.env;
const PATIENCE_MS = 60_000;
const DESK = { width: 1200, height: 780 };
const PHONE = { width: 375, height: 740 };

/** Calls the API as a program would. */
export async function api(method, path, body, key = ADMIN_KEY) {
  const headers = {
    authorization: `Bearer ${key}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
  };
  const response = await fetch(NOVO_URL + path, { method, headers, body: JSON.stringify(body) });
  const reply = await response.json();
  assert.ok(response.ok, JSON.stringify(reply));
  return reply;
}

/** Has the test that started this script do `step`, such as a change on GitHub. Gives its answer. */
export async function cue(step) {
  const answers = createInterface({ input: process.stdin });
  console.log(step);
  const [answer] = await once(answers, 'line');
  answers.close();
  return answer;
}

/** Runs `scenario`, and fails if a script threw or the content policy was broken on the way. */
export async function withConsole(scenario, contextOptions = {}) {
  const executablePath = PATH.split(delimiter)
    .map((folder) => join(folder, 'chromium'))
    .find(existsSync);
  assert.ok(executablePath, 'chromium is not on the PATH; `cargo xtask test` installs it');
  const browser = await chromium.launch({
    executablePath,
    args: ['--disable-gpu', '--disable-quic'],
  });
  const context = await browser.newContext({ viewport: DESK, ...contextOptions });
  const faults = [];
  const newTab = async () => {
    const tab = await context.newPage();
    tab.setDefaultTimeout(PATIENCE_MS);
    tab.on('pageerror', (error) => faults.push(error.stack));
    tab.on('console', (message) => {
      const isFault = /Content Security Policy|Trusted|^\w*Error/.test(message.text());
      if (isFault) faults.push(message.text());
    });
    return { ...person(tab), newTab };
  };
  const first = await newTab();
  const { page } = first;
  try {
    await scenario(first);
    assert.deepEqual(faults, []);
  } catch (error) {
    console.error(faults, page.url(), await page.locator('body').innerText());
    throw error;
  } finally {
    await browser.close();
  }
}

/** Finds things as a person does: by role, label and text. An open dialog hides the rest. */
function person(page) {
  const scope = page.locator('dialog[open], body:not(:has(dialog[open]))');
  const field = (label) => scope.getByLabel(label, { exact: true }).filter({ visible: true });
  const button = (name, within = scope) => within.getByRole('button', { name, exact: true });
  const see = (text) => scope.getByText(text).filter({ visible: true }).first().waitFor();
  return {
    page,
    field,
    button,
    see,
    press: (name, within) => button(name, within).click(),
    row: (text) => scope.getByRole('listitem').filter({ hasText: text }),
    /** Moves to a screen as the Back button does, which is much cheaper than loading the page. */
    async visit(path) {
      await page.evaluate((address) => {
        history.pushState(null, '', address);
        dispatchEvent(new Event('popstate'));
      }, `/console${path}`);
      await page.locator('body:not(.loading)').waitFor();
    },
    open: (path) => page.goto(`${NOVO_URL}/console${path}`),
    follow: (name) => scope.getByRole('link', { name }).first().click(),
    unfold: (title) => scope.locator('summary', { hasText: title }).first().click(),
    closed: () => page.locator('dialog').waitFor({ state: 'detached' }),
    choose: (label, option) => field(label).selectOption({ label: option }),
    async fill(values) {
      for (const [label, text] of Object.entries(values)) await field(label).fill(text);
    },
    async signIn(key) {
      await field('Key').fill(key);
      await button('Sign in').click({ trial: true });
      await field('Key').press('Enter');
      await see('Sign out');
    },
    async inspect(name, text) {
      await see(text);
      await inspect(page, name);
    },
  };
}

/** Every control has a name, and nothing is wider than a phone. */
async function inspect(page, name) {
  const save = async (look, colorScheme) => {
    if (!SCREENSHOTS) return;
    await page.emulateMedia({ colorScheme });
    const fullPage = !(await page.locator('dialog[open]').count());
    await page.screenshot({ path: join(SCREENSHOTS, `${name}-${look}.png`), fullPage });
  };
  await save('dark', 'dark');
  await save('light', 'light');
  await page.setViewportSize(PHONE);
  await save('phone', 'light');
  const faults = await page.evaluate(() => {
    const all = (selector) => [...document.querySelectorAll(selector)];
    const isNamed = (each) =>
      each.labels?.length || each.ariaLabel || each.matches(':is(a, button):not(:empty)');
    return [
      ...all('html, dialog').filter((each) => each.scrollWidth > each.clientWidth),
      ...all('a, button, input, select, textarea').filter((each) => !isNamed(each)),
    ].map((each) => each.outerHTML.slice(0, 80));
  });
  assert.deepEqual(faults, [], `on the screen ${name}`);
  await page.setViewportSize(DESK);
}
