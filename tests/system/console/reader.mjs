// What the reader of a guide does in their browser. Each line of input is `[STEP, ...ARGUMENTS]`,
// and is answered with a line once that step is done.

import { createInterface } from 'node:readline';
import { withConsole } from './browser.mjs';

// The proxy in the guide for teams makes its own certificate.
await withConsole(takeSteps, { ignoreHTTPSErrors: true });

async function takeSteps({ page, fill, press, see }) {
  let signedInAs;
  const signIn = async (login) => {
    await press('Sign in with GitHub');
    await fill({ Person: login });
    await press('Confirm');
    signedInAs = login;
  };
  const openAs = async (login, link) => {
    if (login === signedInAs) return page.goto(link);
    await page.context().clearCookies();
    await page.goto(link);
    await signIn(login);
  };
  const confirmOnGithub = async () => {
    await fill({ Person: 'owner', Account: 'acme' });
    await press('Confirm');
  };
  const allow = async () => {
    await see('Allow this client?');
    await press('Allow');
    await see('go back to your terminal');
  };
  const approve = async (scope) => {
    if (scope) await page.getByRole('radio', { name: new RegExp(scope) }).check();
    await press('Approve');
    await see(/^Approved/i);
  };

  const steps = {
    async connectGithub(link) {
      await page.goto(link);
      await fill({ Organization: 'acme' });
      await press('Sign in');
      await fill({ 'GitHub organization': 'acme' });
      // The simulator, like GitHub, takes no webhook for an address that only this machine has.
      if (link.startsWith('https:')) {
        await page.locator('summary').first().click();
        await page.getByLabel('GitHub can reach this gateway').uncheck();
      }
      await press('Create the App on GitHub');
      await confirmOnGithub();
      await press('Install on GitHub');
      await confirmOnGithub();
      await see('You are the first admin');
    },
    async createAgent() {
      await press('Create the agent');
      await see('Create a key');
    },
    async allowFirstLogin(link) {
      await page.goto(link);
      await press('Sign out');
      await signIn('owner');
      await allow();
    },
    async allowLogin(login, link) {
      await openAs(login, link);
      await allow();
    },
    async approve(login, link, scope) {
      await openAs(login, link);
      await approve(scope);
    },
    async approveFromInbox(login, link, scope) {
      await openAs(login, link);
      await page.locator('main a[href*="/approvals/apr_"]').first().click();
      await approve(scope);
    },
    async read(login, link, words) {
      await openAs(login, link);
      await see(words);
    },
  };
  for await (const line of createInterface({ input: process.stdin })) {
    const [step, ...rest] = JSON.parse(line);
    await steps[step](...rest);
    console.log('done');
  }
}
