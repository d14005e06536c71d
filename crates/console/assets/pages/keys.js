import { api } from '../api.js';
import { choices, confirm, fieldsOf, formDialog, when } from '../form.js';
import { feed } from '../live.js';
import { agentDirectory, shortId } from '../names.js';
import { redraw } from '../router.js';
import { clientSnippets } from '../snippets.js';
import { badge, button, capitalized, code, header, notice, snippet, toast } from '../ui.js';

const ROLES = {
  agent: "Agent: calls one agent's tools",
  approver: 'Approver: decides approvals',
  admin: 'Admin: does everything',
};

export async function keysPage(context) {
  const create = async () => newKey(await agentDirectory(), context.session);
  const describe = (key, name) => ({
    title: key.name ?? 'Unnamed',
    detail: [
      capitalized(key.role),
      name(key.agentId),
      code(shortId(key.id)),
      key.id === context.session.key.id && 'This session',
    ],
    status: key.revokedAt ? badge('revoked') : !key.enabled && badge('disabled'),
    actions: !key.revokedAt && actionsOf(key),
  });
  return [
    header('Keys', {
      lead: 'Each key is shown once. Whatever an agent holds can never approve or configure.',
      actions: button('New key', create, 'primary'),
    }),
    await feed(context, '/keys', describe, 'There are no keys.', (key) => key.agentId),
  ];
}

function actionsOf({ id, enabled, threadId }) {
  const path = `/keys/${id}`;
  const startThread = async () => {
    await api.post(`${path}/thread`);
    toast("The key's next call starts a fresh thread");
  };
  const revoke = () =>
    confirm('Revoke this key?', 'Its runs and sessions end at once, and for good', 'Revoke', () =>
      api.delete(path).then(redraw),
    );
  return [
    threadId && button('New thread', startThread, 'quiet'),
    button(
      enabled ? 'Disable' : 'Enable',
      () => api.patch(path, { enabled: !enabled }).then(redraw),
      'quiet',
    ),
    button('Revoke', revoke, 'quiet'),
  ];
}

export function newKey(agents, session, agentId) {
  const f = fieldsOf({ agentId, role: agents.length ? 'agent' : 'approver' });
  const content = [
    f.text('name', 'Name', { hint: 'Who or what will hold it' }),
    f.select('role', 'Role', ROLES),
    when(
      ({ role }) => role === 'agent',
      f.select('agentId', 'Agent', choices(agents), { required: true }),
    ),
  ];
  const submit = (body) => issueKey(body, session);
  formDialog('New key', content, { label: 'Create the key', submit });
}

export const shownOnce = (what) => notice('warn', `Copy ${what} now. It cannot be shown again.`);

/** Creates a key. Returns it and, for an agent's, the configuration of each client. */
export async function issueKey(request, { publicUrl }) {
  const agent = request.agentId && (await api.get(`/agents/${request.agentId}`));
  const { key, role } = await api.post('/keys', request);
  if (role !== 'agent') return [shownOnce('the key'), snippet('Key', key)];
  const clients = clientSnippets({ publicUrl, key, isLocal: agent.workspace?.type === 'local' });
  const withCode = (label) => label.split('`').map((part, i) => (i % 2 ? code(part) : part));
  return [
    shownOnce('the configuration'),
    ...clients.map(({ label, text }) => snippet(withCode(label), text)),
    snippet('The key alone', key),
  ];
}
