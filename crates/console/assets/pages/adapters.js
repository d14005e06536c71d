// List, register, edit, test, rotate and delete, written once for the seven resources.

import { button, snippet, toast } from '../action.js';
import { api } from '../api.js';
import { confirm, dialog, showOnce } from '../dialog.js';
import { h } from '../dom.js';
import { editor } from '../form/editor.js';
import { advanced, choices } from '../form/fields.js';
import { form } from '../form/form.js';
import { later } from '../live.js';
import { redraw } from '../router.js';
import { badge, code, count, header, notice, prose, rows, withCode } from '../ui.js';
import { KINDS, allAdapters } from './adapter-kinds.js';
import { heldTools, reviewChanges } from './held-tools.js';
import { copyNow } from './keys.js';
import { WHILE_DISABLED, saveAndReport } from './reach.js';

/**
 * @import { Adapter, AdapterFields, AdapterInput, Kind, Rotation } from './adapter-kinds.js'
 * @typedef {Record<string, string>} Secrets Their names, by their ids.
 */

export async function adaptersPage() {
  const adapters = await allAdapters();
  const held = await heldTools(adapters);
  /** @param {Adapter['object']} kind */
  const all = (kind) => adapters.filter(({ object }) => object === kind);
  return [
    header('Adapters', {
      lead: 'Where the gateway calls your systems. Register each once, then attach it to agents.',
    }),
    KINDS.map((kind) => section(kind, all(kind.object), choices(all('secret')), held)),
  ];
}

/**
 * @param {Kind} kind
 * @param {Adapter[]} adapters
 * @param {Secrets} secrets
 * @param {Map<string, Api.HeldTool[]>} held
 */
function section(kind, adapters, secrets, held) {
  const { test, rotate } = kind;
  /** @type {(adapter: Adapter) => Row} */
  const describe = (adapter) => {
    const { id, name } = adapter;
    const changed = held.get(id) ?? [];
    const remove = () =>
      confirm(`Delete ${name}?`, 'This cannot be undone', 'Delete', () =>
        api(`DELETE /v1/${kind.path}/{id}`, { id }).then(redraw),
      );
    return {
      title: name,
      detail: [detailOf(adapter)],
      status: [
        !adapter.enabled && badge('disabled'),
        changed.length > 0 && badge('pending', `${count(changed.length, 'tool')} held`),
      ],
      actions: [
        changed.length > 0 && button('Review changes', () => reviewChanges(adapter, changed)),
        test &&
          button(
            'Test',
            () =>
              dialog(
                `Test of ${name}`,
                later('Asking it…', () => api(test, { id }).then(report)),
              ),
            'quiet',
          ),
        rotate && button('Rotate', () => rotation(rotate, kind, adapter), 'quiet'),
        button('Edit', () => edit(kind, secrets, adapter), 'quiet'),
        button('Delete', remove, 'quiet'),
      ],
    };
  };
  return h(
    'section.group',
    { 'aria-label': kind.title, 'data-key': kind.path },
    h(
      'header',
      {},
      h('div', {}, h('h2', {}, kind.title), h('p.muted', {}, kind.purpose)),
      button('Register', () => register(kind, secrets)),
    ),
    adapters.length > 0 && rows(adapters, describe),
  );
}

/** @param {Adapter} adapter */
function detailOf(adapter) {
  switch (adapter.object) {
    case 'secret':
      return code(adapter.id);
    case 'secret_context':
      return adapter.secrets.map(({ env }) => env).join(', ') || count(0, 'variable');
    case 'http_connection':
      return adapter.baseUrl ?? adapter.specUrl ?? 'From a pasted description';
    default:
      return adapter.url;
  }
}

/** @type {(f: AdapterFields, kind: Kind, context: { secrets: Secrets, isNew: boolean }) => Child} */
const fieldsOf = (f, kind, context) => [
  f.text('name', 'Name', { required: true }),
  kind.fields(f, context),
  advanced('Advanced', kind.advanced?.(f), f.check('enabled', 'Enabled', { byDefault: true })),
];

/**
 * @param {Kind} kind
 * @param {Secrets} secrets
 */
function register(kind, secrets) {
  /** @param {AdapterInput} body */
  const submit = (body) => api(`POST /v1/${kind.path}`, { body }).then(saved);
  dialog(
    `New ${kind.noun}`,
    form({
      draft: `${kind.path}/new`,
      buttons: [{ label: 'Register', submit }],
      fields: (f) => fieldsOf(f, kind, { secrets, isNew: true }),
    }),
  );
}

/**
 * @param {Kind} kind
 * @param {Secrets} secrets
 * @param {Adapter} stored
 */
function edit(kind, secrets, stored) {
  const { id, name } = stored;
  /** @param {AdapterInput} body */
  const save = (body) =>
    saveAndReport(id, () => api(`PATCH /v1/${kind.path}/{id}`, { id, body }), {
      movesTools: 'deferSchemas' in body,
      ifDisabled: WHILE_DISABLED[kind.object],
    });
  const { element } = editor({
    stored,
    reload: () => api(`GET /v1/${kind.path}/{id}`, { id }),
    save,
    fields: (f) => [fieldsOf(f, kind, { secrets, isNew: false }), h('p.hint', {}, code(id))],
  });
  dialog(`Edit ${name}`, element);
}

/**
 * @param {NonNullable<Kind['rotate']>} route
 * @param {Kind} kind
 * @param {Adapter} adapter
 */
function rotation(route, { rotationFields }, { id, name }) {
  /** @param {Rotation} body */
  const submit = (body) => {
    const rotate = () => api(route, { id, body });
    // A wrong value takes away the tools of every adapter that sends it.
    return 'value' in body ? saveAndReport(id, rotate) : rotate().then(saved);
  };
  dialog(
    `Rotate ${name}`,
    form({
      draft: `${id}/rotate`,
      buttons: [{ label: 'Rotate', submit }],
      fields: (f) => rotationFields?.(f),
    }),
  );
}

/** @param {Adapter} adapter */
function saved(adapter) {
  redraw();
  const secret = 'secret' in adapter && adapter.secret;
  if (!secret) return toast('Saved.');
  showOnce(
    `The secret of ${adapter.name}`,
    copyNow('the signing secret'),
    snippet('Signing secret', secret),
  );
}

/** @param {Api.TestReport} result */
function report({ ok, tools, skipped, error }) {
  // The test may have found a tool that has changed.
  if (skipped.length) redraw();
  const all = [...tools, ...skipped];
  return [
    ok
      ? notice(tools.length ? 'good' : 'warn', `Agents would get ${count(tools.length, 'tool')}.`)
      : notice('bad', prose(error?.message ?? 'The test failed')),
    all.length > 0 &&
      rows(all, (tool) => ({
        title: code(tool.name),
        detail: ['reason' in tool ? withCode(tool.reason) : tool.description],
        status: 'reason' in tool ? badge('pending', 'Skipped') : badge(tool.effect),
      })),
  ];
}
