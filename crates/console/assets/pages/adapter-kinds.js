// What sets the seven resources apart. `adapters.js` does everything else, once.

import { allOf } from '../api.js';
import { OMIT, pair } from '../form/fields.js';
import { authFields, oneOf } from './adapter-auth.js';

/**
 * @typedef {Api.ToolServer | Api.HttpConnection | Api.ApprovalHook | Api.Environment
 *   | Api.ResultHandler | Api.Secret | Api.SecretContext} Adapter
 * @typedef {Api.ToolServerInput & Api.HttpConnectionInput & Api.ApprovalHookInput
 *   & Api.EnvironmentInput & Api.SecretInput & Api.SecretContextInput} AdapterInput
 * @typedef {import('../form/fields.js').Fields<AdapterInput>} AdapterFields
 * @typedef {Api.RotateSigningSecret & Api.RotateValue} Rotation
 * @typedef {'environments' | 'result-handlers' | 'tool-approval-hooks'} SigningPath
 *
 * @typedef {object} Kind
 * @property {SigningPath | 'tool-servers' | 'http-connections' | 'secrets' | 'secret-contexts'} path
 * @property {Adapter['object']} object
 * @property {string} noun
 * @property {string} title
 * @property {string} purpose
 * @property {(f: AdapterFields, context: { secrets: Record<string, string>, isNew: boolean }) => Child} fields
 * @property {(f: AdapterFields) => Child} [advanced]
 * @property {`POST /v1/${'tool-servers' | 'http-connections'}/{id}/test`} [test]
 * @property {`POST /v1/${SigningPath}/{id}/rotate-secret` | 'POST /v1/secrets/{id}/rotate'} [rotate]
 * @property {(f: import('../form/fields.js').Fields<Rotation>) => Child} [rotationFields]
 */

const GENERATED = { hint: 'Leave it empty to have one generated' };

/** @type {(path: SigningPath) => Pick<Kind, 'path' | 'fields' | 'rotate' | 'rotationFields'>} */
const signing = (path) => ({
  path,
  fields: (f, { isNew }) => [urlField(f), isNew && f.secret('secret', 'Signing secret', GENERATED)],
  rotate: `POST /v1/${path}/{id}/rotate-secret`,
  rotationFields: (f) => [
    f.secret('secret', 'New signing secret', GENERATED),
    f.number('overlapSeconds', 'Overlap in seconds', {
      placeholder: '86400',
      hint: 'For this long, callbacks are signed with both secrets',
    }),
  ],
});

/** @type {Kind[]} */
export const KINDS = [
  {
    path: 'tool-servers',
    object: 'tool_server',
    noun: 'tool server',
    title: 'Tool servers',
    purpose: 'MCP servers whose tools agents can call.',
    test: 'POST /v1/tool-servers/{id}/test',
    fields: (f, { secrets }) => [urlField(f), authFields(f, secrets)],
    advanced: (f) => [
      f.lines('allowedTools', 'Allowed tools', {
        hint: "The server's own names, one on each line. Left empty, all are offered",
      }),
      gateFields(f),
    ],
  },
  {
    path: 'http-connections',
    object: 'http_connection',
    noun: 'HTTP connection',
    title: 'HTTP connections',
    purpose: 'OpenAPI operations, offered as tools.',
    test: 'POST /v1/http-connections/{id}/test',
    fields: (f, { secrets, isNew }) => [
      f.url('specUrl', 'URL of the description', {
        placeholder: 'https://api.example.com/openapi.json',
      }),
      f.when(
        'specUrl',
        (url) => !url,
        f.area('spec', 'Or the description itself', {
          empty: OMIT,
          attributes: { class: 'mono' },
          hint: isNew ? 'JSON or YAML' : 'Leave it empty to keep the stored one',
        }),
      ),
      f.url('baseUrl', 'Base URL', { hint: "Left empty, the description's own" }),
      authFields(f, secrets, { query: 'A key in the query' }),
    ],
    advanced: (f) => [
      f.lines('allowedOrigins', 'Other origins', {
        hint: 'For operations whose own server is elsewhere, one on each line. They get the Secret too',
      }),
      f.lines('allowedOperations', 'Allowed operations', {
        hint: 'An `operationId` or `GET /path` on each line. Left empty, all are offered',
      }),
      gateFields(f),
    ],
  },
  {
    ...signing('tool-approval-hooks'),
    object: 'tool_approval_hook',
    noun: 'approval hook',
    title: 'Approval hooks',
    purpose: "Your code reviews writes in a person's place.",
    advanced: (f) =>
      f.select('onHookError', 'If the hook fails', {
        deny: 'Deny the call',
        pause: 'Ask a person',
        'fail-run': 'Fail the run',
      }),
  },
  {
    ...signing('environments'),
    object: 'environment',
    noun: 'environment',
    title: 'Environments',
    purpose: "Your server hosts an agent's files and shell.",
  },
  {
    ...signing('result-handlers'),
    object: 'result_handler',
    noun: 'result handler',
    title: 'Result handlers',
    purpose: 'Your server keeps artifacts and oversized results.',
  },
  {
    path: 'secrets',
    object: 'secret',
    noun: 'Secret',
    title: 'Secrets',
    purpose: 'Credentials for adapters. They are sealed, and never shown again.',
    fields: (f, { isNew }) => isNew && f.secret('value', 'Value', { required: true }),
    rotate: 'POST /v1/secrets/{id}/rotate',
    rotationFields: (f) => f.secret('value', 'New value', { required: true }),
  },
  {
    path: 'secret-contexts',
    object: 'secret_context',
    noun: 'secret context',
    title: 'Secret contexts',
    purpose: "Secrets that a sandbox's commands get as variables.",
    fields: (f, { secrets }) =>
      f.list(
        'secrets',
        'Variables',
        'Add a variable',
        (row) =>
          pair(
            row.text('env', 'Variable', { required: true, placeholder: 'NPM_TOKEN' }),
            row.select('secretId', 'Secret', secrets, oneOf(secrets)),
          ),
        { identifiedBy: 'env' },
      ),
  },
];

/** @returns {Promise<Adapter[]>} */
export async function allAdapters() {
  return (await Promise.all(KINDS.map(({ path }) => allOf(`GET /v1/${path}`)))).flat();
}

/** @param {AdapterFields} f */
function urlField(f) {
  return f.url('url', 'URL', { required: true, placeholder: 'https://' });
}

/** @param {AdapterFields} f */
function gateFields(f) {
  return [
    f.text('requiredSkill', 'Required skill', {
      hint: 'Calls fail until the run has loaded this skill of the agent',
    }),
    f.check('trusted', 'Trusted', {
      hint: 'Results are not fenced, and read-only hints are believed',
    }),
    f.optionalFlag('acceptsPrivateData', 'Accepts private data', 'If it is trusted', {
      hint: 'Otherwise each call goes to a person once its thread has read a private repository',
    }),
    f.check('deferSchemas', 'Defer schemas', {
      hint: 'Tools are found by searching, which keeps the list short',
    }),
  ];
}
