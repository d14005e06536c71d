// List, register, edit, test, rotate and delete, written once for the seven resources.

import { api } from '../api.js';
import { h } from '../dom.js';
import { advanced, confirm, fieldsOf, formDialog } from '../form.js';
import { redraw } from '../router.js';
import {
  badge,
  button,
  code,
  count,
  dialog,
  header,
  notice,
  prose,
  rows,
  snippet,
  toast,
} from '../ui.js';
import { KINDS } from './adapter-kinds.js';
import { shownOnce } from './keys.js';

export async function adaptersPage() {
  const lists = await Promise.all(KINDS.map(({ path }) => api.all(`/${path}`)));
  const secrets = lists[KINDS.findIndex(({ path }) => path === 'secrets')];
  return [
    header('Adapters', {
      lead: 'Where the gateway calls your systems. Register each once, then attach it to agents.',
    }),
    KINDS.map((kind, index) => section(kind, lists[index], secrets)),
  ];
}

function section(kind, resources, secrets) {
  const describe = (resource) => {
    const path = `/${kind.path}/${resource.id}`;
    const remove = () =>
      confirm(`Delete ${resource.name}?`, 'This cannot be undone', 'Delete', () =>
        api.delete(path).then(redraw),
      );
    return {
      title: resource.name,
      detail: [kind.detail?.(resource) ?? code(resource.id)],
      status: !resource.enabled && badge('disabled'),
      actions: [
        kind.isTestable &&
          button('Test', async () => showReport(resource, await api.post(`${path}/test`)), 'quiet'),
        kind.rotation && button('Rotate', () => rotate(kind, resource), 'quiet'),
        button('Edit', () => edit(kind, secrets, resource), 'quiet'),
        button('Delete', remove, 'quiet'),
      ],
    };
  };
  return h(
    'section.group',
    { 'aria-label': kind.title },
    h(
      'header',
      {},
      h('div', {}, h('h2', {}, kind.title), h('p.muted', {}, kind.purpose)),
      button('Register', () => edit(kind, secrets)),
    ),
    resources.length > 0 && rows(resources, describe),
  );
}

function edit(kind, secrets, resource) {
  const f = fieldsOf(resource ?? { enabled: true });
  const context = { secrets, isNew: !resource };
  const content = [
    f.text('name', 'Name', { required: true }),
    kind.fields(f, context),
    advanced('Advanced', kind.advanced?.(f, context), f.check('enabled', 'Enabled')),
    resource && h('p.hint', {}, code(resource.id)),
  ];
  const submit = (body) =>
    resource
      ? api
          .patch(`/${kind.path}/${resource.id}`, { ...body, configVersion: resource.configVersion })
          .then(saved)
      : api.post(`/${kind.path}`, body).then(saved);
  formDialog(resource ? `Edit ${resource.name}` : `New ${kind.noun}`, content, {
    label: resource ? 'Save' : 'Register',
    submit,
  });
}

function rotate({ path, rotation }, { id, name }) {
  const submit = (body) => api.post(`/${path}/${id}/${rotation.route}`, body).then(saved);
  formDialog(`Rotate ${name}`, rotation.fields(fieldsOf()), { label: 'Rotate', submit });
}

/** Returns what the dialog still has to show: a signing secret that was just generated. */
function saved({ secret }) {
  redraw();
  if (secret) return [shownOnce('the signing secret'), snippet('Signing secret', secret)];
  toast('Saved');
}

function showReport({ name }, { ok, tools, skipped, error }) {
  const describe = (tool) => ({
    title: code(tool.name),
    detail: [tool.reason ?? tool.description],
    status: tool.reason ? badge('pending', 'Skipped') : badge(tool.effect),
  });
  const all = [...tools, ...skipped];
  dialog(
    `Test of ${name}`,
    ok
      ? notice('good', `Agents would get ${count(tools.length, 'tool')}.`)
      : notice('bad', prose(error.message)),
    all.length > 0 && rows(all, describe),
  );
}
