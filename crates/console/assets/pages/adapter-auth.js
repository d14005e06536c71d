// The fields that say how a tool server or an API is given its Secrets.

/**
 * @import { AdapterFields } from './adapter-kinds.js'
 * @typedef {import('../form/fields.js').Fields<Record<'auth', Api.AuthMethod> | Api.AuthMethod>} MethodFields
 */

const OAUTH = 'oauth_client_credentials';
const METHODS = {
  bearer: 'Bearer token',
  header: 'A header of its own',
  basic: 'User name and password (Basic)',
  [OAUTH]: 'OAuth client credentials',
  cookie: 'A cookie',
};

/** @param {Record<string, string>} secrets */
export function oneOf(secrets) {
  const hint =
    !Object.keys(secrets).length && 'Register a Secret first. This form keeps your edits';
  return { required: true, hint };
}

/**
 * @param {AdapterFields} f
 * @param {Record<string, string>} secrets
 * @param {Record<string, string>} moreMethods Those that only this kind of adapter has.
 */
export function authFields(f, secrets, moreMethods = {}) {
  const methods = { ...METHODS, ...moreMethods };
  return [
    f.fixed('auth', null),
    f.select('auth.type', 'Authentication', { '': 'None', ...methods, several: 'Several at once' }),
    methodFields(/** @type {MethodFields} */ (f), 'auth.', secrets),
    f.when(
      'auth.type',
      'several',
      f.list('auth.credentials', 'Credentials', 'Add a credential', (row) => [
        row.select('type', 'Sent as', methods),
        methodFields(/** @type {MethodFields} */ (row), '', secrets),
      ]),
    ),
  ];
}

/**
 * @param {MethodFields} f
 * @param {'auth.' | ''} at What the names of the fields start with.
 * @param {Record<string, string>} secrets
 */
function methodFields(f, at, secrets) {
  return [
    f.when(
      `${at}type`,
      'header',
      f.text(`${at}name`, 'Header', { required: true, placeholder: 'X-Api-Key' }),
    ),
    f.when(
      `${at}type`,
      (type) => type === 'query' || type === 'cookie',
      f.text(`${at}name`, 'Sent under', { required: true, placeholder: 'api_key' }),
    ),
    f.when(
      `${at}type`,
      'basic',
      f.text(`${at}username`, 'User', {
        hint: 'The Secret is the password. Left empty, the Secret is the user',
      }),
    ),
    f.when(
      `${at}type`,
      OAUTH,
      f.url(`${at}tokenUrl`, 'Token endpoint', { required: true, placeholder: 'https://' }),
      f.text(`${at}clientId`, 'Client id', { required: true }),
      f.lines(`${at}scopes`, 'Scopes', { hint: 'One on each line' }),
      f.text(`${at}audience`, 'Audience', { hint: 'Only if the server asks for one' }),
      f.select(`${at}clientAuthentication`, 'The client signs in', {
        '': 'With Basic',
        body: 'In the form',
      }),
    ),
    f.when(
      `${at}type`,
      (type) => Boolean(type) && type !== 'several',
      f.select(`${at}secretId`, 'Secret', secrets, oneOf(secrets)),
    ),
  ];
}
