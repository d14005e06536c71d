// The consent page as a key's holder, a person without an agent and a device's owner see it, and
// the person's tokens afterwards.

import assert from 'node:assert/strict';
import { ADMIN_KEY, NOVO_URL, api, withConsole } from './browser.mjs';
import { failBothWays } from './failures.mjs';

const DEVICE_GRANT = 'urn:ietf:params:oauth:grant-type:device_code';
const SITE = `https://bank.test.${'a'.repeat(60)}.xn--pple-43d.test`;
const NAME = '<img src=x> Editor';

async function post(path, body) {
  return (await fetch(`${NOVO_URL}/oauth/${path}`, { method: 'POST', body })).json();
}

const metadata = { client_name: NAME, redirect_uris: [`${SITE}/done`] };
const { client_id } = await post('register', JSON.stringify(metadata));
const request = new URLSearchParams({
  client_id,
  response_type: 'code',
  code_challenge: 'E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM',
  code_challenge_method: 'S256',
});
const link = `${NOVO_URL}/oauth/authorize?${request}`;
const agent = await api('POST', '/v1/agents', { name: 'fixer' });

await withConsole(async (person) => {
  const { page, open, press, button, fill, see, follow, signIn, inspect, row } = person;
  await page.goto(link);
  await signIn(ADMIN_KEY);
  await inspect('consent-by-key', 'Sign in as yourself');
  await press('Sign out');
  await press('Sign in with GitHub');
  await fill({ Person: 'ada' });
  await press('Confirm');
  await inspect('consent-no-agent', 'You have no agent yet');

  await api('PATCH', `/v1/people/${process.argv[2]}`, { agentIds: [agent.id] });
  await page.reload();
  await see(NAME);
  await inspect('consent', SITE);

  const codes = await post('device', new URLSearchParams({ client_id }));
  await open('/connect');
  await fill({ Code: 'BBBBB-BBBBB' });
  await press('Continue');
  await inspect('consent-device-code', 'No device is waiting with this code');
  await fill({ Code: codes.user_code.toLowerCase() });
  await press('Continue');
  await inspect('consent-device', 'If someone sent you the code');
  await failBothWays(page, button('Allow'), 'POST /consent/answer');
  await button('Allow').dblclick();
  await inspect('consent-done', 'The client is allowed');
  const { device_code } = codes;
  const grant = new URLSearchParams({ client_id, device_code, grant_type: DEVICE_GRANT });
  assert.equal((await post('token', grant)).agent_name, 'fixer');

  await follow('Tokens');
  await inspect('tokens', NAME);
  await press('Connect a client');
  await inspect('tokens-connect', `claude mcp add --transport http novo '${NOVO_URL}/mcp'`);
  await page.keyboard.press('Escape');
  await press('Revoke', row(NAME));
  await failBothWays(page, button('Revoke'), 'DELETE ');
  await press('Revoke');
  await see('Revoked');
  assert.ok((await api('GET', '/v1/tokens')).data[0].revokedAt);
});
