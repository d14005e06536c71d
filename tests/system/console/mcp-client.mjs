// An official MCP client gets only the gateway's URL. A person signs in with the provider that the
// first argument names, allows the client, and approves its write. Given a folder of certificates,
// the client is the newer one, and publishes a document instead of registering.

import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { join } from 'node:path';
import { NOVO_URL, api, withConsole } from './browser.mjs';

const { signInButton, certificates } = JSON.parse(process.argv[2]);
const modules = certificates
  ? ['@modelcontextprotocol/client']
  : ['index', 'auth', 'streamableHttp'].map(
      (name) => `@modelcontextprotocol/sdk/client/${name}.js`,
    );
const { Client, StreamableHTTPClientTransport, UnauthorizedError } = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(name)))),
);

async function listen(server, scheme) {
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return `${scheme}://127.0.0.1:${server.address().port}`;
}

const callback = http.createServer((_, response) => response.end('Back in the client'));
const redirectUrl = `${await listen(callback, 'http')}/callback`;
const clientMetadata = { client_name: 'Official client', redirect_uris: [redirectUrl] };

async function publish() {
  const [key, cert] = ['api.key', 'api.pem'].map((name) => readFileSync(join(certificates, name)));
  const server = https.createServer({ key, cert }, (request, response) => {
    if (request.url !== '/client.json') response.writeHead(302, { location: '/client.json' });
    // As Claude Code's document does, it leaves the port open.
    const redirect_uris = ['http://127.0.0.1/callback'];
    response.end(
      JSON.stringify({ ...clientMetadata, redirect_uris, client_id: origin + request.url }),
    );
  });
  const origin = await listen(server, 'https');
  return `${origin}/client.json`;
}

const kept = {};
const authProvider = {
  redirectUrl,
  clientMetadata,
  clientMetadataUrl: certificates && (await publish()),
  redirectToAuthorization: (url) => void (kept.link = url.href),
};
for (const name of ['ClientInformation', 'Tokens', 'CodeVerifier', 'DiscoveryState']) {
  authProvider[`save${name}`] = (value) => void (kept[name] = value);
  authProvider[name[0].toLowerCase() + name.slice(1)] = () => kept[name];
}
const newTransport = () =>
  new StreamableHTTPClientTransport(new URL(`${NOVO_URL}/mcp`), { authProvider });
const newClient = () => new Client({ name: 'test', version: '1' });

await withConsole(async ({ page, open, press, fill, see }) => {
  const first = newTransport();
  await assert.rejects(newClient().connect(first), UnauthorizedError);
  await page.goto(kept.link);
  await press(signInButton);
  await fill({ Person: 'ada' });
  await press('Confirm');
  await see('Official client');
  if (certificates) await see('Published by');
  await press('Allow');
  await see('Back in the client');
  const reply = new URL(page.url()).searchParams;
  await first.finishAuth(certificates ? reply : reply.get('code'));

  const client = newClient();
  await client.connect(newTransport());
  const comment = () =>
    client.callTool({ name: 'github_comment_issue', arguments: { number: 1, body: 'On it.' } });
  const [approval] = /\/approvals\/apr_\w+/.exec((await comment()).content[0].text);
  await open(approval);
  await press('Approve');
  await see('Take back');

  // The client refreshes by itself once its access token is refused.
  const spent = kept.Tokens.refresh_token;
  kept.Tokens.access_token = 'novo_person_expired';
  const sent = await comment();
  assert.ok(!sent.isError, sent.content[0].text);
  assert.notEqual(kept.Tokens.refresh_token, spent);
  await client.close();
  const { data: tokens } = await api('GET', '/v1/tokens');
  assert.deepEqual(
    tokens.map(({ clientName, revokedAt }) => [clientName, revokedAt]),
    [['Official client', null]],
  );

  if (certificates) {
    await page.goto(kept.link.replace('client.json', 'moved.json'));
    await see('it answered HTTP 302');
  }
});
