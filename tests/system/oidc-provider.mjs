// npm's `oidc-provider` on a loopback port, whose URL is printed. The test then names the gateway's
// redirect URI at `/test/client`, and gives each account its claims at `/test/accounts/NAME`.

import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json, text } from 'node:stream/consumers';
import Provider from 'oidc-provider';

const LOGIN_PAGE = `<!doctype html><title>Single sign-on</title>
<form method="post"><label>Person <input name="login"></label><button>Confirm</button></form>`;

const accounts = new Map();
let provider;

const server = createServer(async (request, response) => {
  const [, area, kind, name] = request.url.split('/');
  if (area === 'login') return logIn(request, response);
  if (area !== 'test') return provider.callback()(request, response);
  const body = await json(request);
  if (kind === 'accounts') accounts.set(name, body);
  else provider = providerFor(body);
  response.end();
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const issuer = `http://127.0.0.1:${server.address().port}`;
console.log(issuer);

function providerFor(client) {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  return new Provider(issuer, {
    clients: [client],
    jwks: { keys: [privateKey.export({ format: 'jwk' })] },
    claims: { email: ['email', 'email_verified'], profile: ['name'], groups: ['groups'] },
    pkce: { required: () => true },
    // Its own pages load fonts from elsewhere.
    features: { devInteractions: { enabled: false } },
    renderError: (context, error) => (context.body = error),
    interactions: { url: (_, { uid }) => `/login/${uid}` },
    findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ ...accounts.get(sub), sub }) }),
  });
}

async function logIn(request, response) {
  if (request.method === 'GET') {
    return response.setHeader('content-type', 'text/html').end(LOGIN_PAGE);
  }
  const accountId = new URLSearchParams(await text(request)).get('login');
  if (!accounts.has(accountId)) {
    return provider.interactionFinished(request, response, { error: 'access_denied' });
  }
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return provider.interactionFinished(request, response, result);
}
