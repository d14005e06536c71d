// What sets the seven resources apart. `adapters.js` does everything else, once.
//
// `fields` and `advanced` get the field makers, the organization's Secrets and whether the resource
// is new. `rotation` names what can be rotated, and `isTestable` says that it offers tools.

import { OMIT, choices, fixed, pair, when } from '../form.js';
import { count } from '../ui.js';

const SECRET_INPUT = { rows: 2, class: 'masked' };

const SIGNING = {
  detail: ({ url }) => url,
  fields: (f, { isNew }) => [
    urlField(f),
    isNew &&
      f.area('secret', 'Signing secret', {
        ...SECRET_INPUT,
        hint: 'Leave it empty to have one generated',
      }),
  ],
  rotation: {
    route: 'rotate-secret',
    fields: (f) => [
      f.area('secret', 'New signing secret', {
        ...SECRET_INPUT,
        hint: 'Leave it empty to have one generated',
      }),
      f.number('overlapSeconds', 'Overlap in seconds', {
        placeholder: 86400,
        hint: 'For this long, callbacks are signed with both secrets',
      }),
    ],
  },
};

export const KINDS = [
  {
    path: 'tool-servers',
    noun: 'tool server',
    title: 'Tool servers',
    purpose: 'MCP servers whose tools agents can call.',
    isTestable: true,
    detail: ({ url }) => url,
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
    noun: 'HTTP connection',
    title: 'HTTP connections',
    purpose: 'OpenAPI operations, offered as tools.',
    isTestable: true,
    detail: ({ baseUrl, specUrl }) => baseUrl ?? specUrl ?? 'From a pasted description',
    fields: (f, { secrets, isNew }) => [
      f.text('specUrl', 'URL of the description', {
        type: 'url',
        placeholder: 'https://api.example.com/openapi.json',
      }),
      when(
        ({ specUrl }) => !specUrl,
        f.area('spec', 'Or the description itself', {
          empty: OMIT,
          class: 'mono',
          hint: isNew ? 'JSON or YAML' : 'Leave it empty to keep the stored one',
        }),
      ),
      f.text('baseUrl', 'Base URL', { type: 'url', hint: "Left empty, the description's own" }),
      authFields(f, secrets),
    ],
    advanced: (f) => [
      f.lines('allowedOperations', 'Allowed operations', {
        hint: 'An `operationId` or `GET /path` on each line. Left empty, all are offered',
      }),
      gateFields(f),
    ],
  },
  {
    ...SIGNING,
    path: 'tool-approval-hooks',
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
    ...SIGNING,
    path: 'environments',
    noun: 'environment',
    title: 'Environments',
    purpose: "Your server hosts an agent's files and shell.",
    advanced: () => fixed('type', 'http_workspace'),
  },
  {
    ...SIGNING,
    path: 'result-handlers',
    noun: 'result handler',
    title: 'Result handlers',
    purpose: 'Your server keeps artifacts and oversized results.',
  },
  {
    path: 'secrets',
    noun: 'Secret',
    title: 'Secrets',
    purpose: 'Credentials for adapters. They are sealed, and never shown again.',
    fields: (f, { isNew }) =>
      isNew && f.area('value', 'Value', { ...SECRET_INPUT, required: true }),
    rotation: {
      route: 'rotate',
      fields: (f) => f.area('value', 'New value', { ...SECRET_INPUT, required: true }),
    },
  },
  {
    path: 'secret-contexts',
    noun: 'secret context',
    title: 'Secret contexts',
    purpose: "Secrets that a sandbox's commands get as variables.",
    detail: ({ secrets }) => secrets.map(({ env }) => env).join(', ') || count(0, 'variable'),
    fields: (f, { secrets }) =>
      f.list('secrets', 'Variables', 'Add a variable', (row) =>
        pair(
          row.text('env', 'Variable', { required: true, placeholder: 'NPM_TOKEN' }),
          secretField(row, 'secretId', secrets),
        ),
      ),
  },
];

function urlField(f) {
  return f.text('url', 'URL', { type: 'url', required: true, placeholder: 'https://' });
}

function secretField(f, name, secrets) {
  return f.select(name, 'Secret', choices(secrets), {
    required: true,
    hint: !secrets.length && 'Register a Secret first',
  });
}

function authFields(f, secrets) {
  return [
    fixed('auth', null),
    f.select('auth.type', 'Authentication', {
      '': 'None',
      bearer: 'Bearer token',
      header: 'A header of its own',
    }),
    when(
      ({ auth }) => auth?.type === 'header',
      f.text('auth.name', 'Header', { required: true, placeholder: 'X-Api-Key' }),
    ),
    when(({ auth }) => auth?.type, secretField(f, 'auth.secretId', secrets)),
  ];
}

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
