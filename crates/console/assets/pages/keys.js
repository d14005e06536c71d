import { button, snippet, toast } from '../action.js';
import { api } from '../api.js';
import { confirm, dialog, showOnce } from '../dialog.js';
import { choices } from '../form/fields.js';
import { form } from '../form/form.js';
import { feed } from '../live.js';
import { agentDirectory, nameOf, shortId } from '../names.js';
import { redraw } from '../router.js';
import { clientSnippets } from '../snippets.js';
import { badge, capitalized, code, header, link, muted, notice, time, withCode } from '../ui.js';
import { loopbackWarning } from './authorize.js';

const ROLES = {
  agent: "Agent: calls one agent's tools",
  approver: 'Approver: decides approvals',
  admin: 'Admin: does everything',
};
const LIVES = {
  '': 'Never',
  1: 'In a day',
  7: 'In a week',
  30: 'In 30 days',
  90: 'In 90 days',
  365: 'In a year',
};
const DAY_MS = 24 * 60 * 60 * 1000;
const LOCKS_YOU_OUT =
  'You are signed in with this key, so you are signed out at once. To get back in, you need ' +
  'another admin key or a link from `novo console`';

/** @param {Visit} visit */
export async function keysPage(visit) {
  const { session } = visit;
  const create = async () => newKey(await agentDirectory(), session);
  return [
    header('Keys', {
      lead: 'Each key is shown once. Whatever an agent holds can never approve or configure.',
      actions: button('New key', create, 'primary'),
    }),
    await feed(visit, 'GET /v1/keys', {
      empty: 'There are no keys.',
      idsOf: (key) => [key.agentId],
      describe: (key, name) => ({
        title: key.name ?? 'Unnamed',
        detail: [
          capitalized(key.role),
          key.agentId && name(key.agentId),
          code(shortId(key.id)),
          ['created ', time(key.createdAt)],
          key.lastUsedAt ? ['last used ', time(key.lastUsedAt)] : 'no use noted',
          key.expiresAt && [hasExpired(key) ? 'expired ' : 'expires ', time(key.expiresAt)],
          key.revokedAt && ['revoked ', time(key.revokedAt)],
          key.id === session.key?.id && 'This session',
        ],
        status: statusOf(key),
        actions: !key.revokedAt && actionsOf(key, key.id === session.key?.id),
      }),
    }),
  ];
}

/** @param {Api.Key} key */
const hasExpired = ({ expiresAt }) => expiresAt !== null && Date.parse(expiresAt) <= Date.now();

/** @param {Api.Key} key */
function statusOf(key) {
  if (key.revokedAt) return badge('revoked');
  return hasExpired(key) ? badge('expired') : !key.enabled && badge('disabled');
}

/** Days count from when the form opened, so that sending it again sends the same request. */
function fromNow() {
  const now = Date.now();
  /** @param {string} days */
  const parse = (days) => new Date(now + Number(days) * DAY_MS).toISOString();
  return { parse };
}

/** @param {Api.Key} key */
function changeExpiry(key) {
  /** @param {Api.KeyPatch} body */
  const submit = async ({ expiresAt = null }) => {
    await api('PATCH /v1/keys/{id}', { id: key.id, body: { expiresAt } });
    redraw();
    toast('Saved.');
  };
  dialog(
    `When does ${nameOf(key)} expire?`,
    form({
      draft: null,
      buttons: [{ label: 'Save', submit }],
      fields: (f) => f.select('expiresAt', 'Expires', LIVES, fromNow()),
    }),
  );
}

/**
 * @param {Api.Key} key
 * @param {boolean} isOwn
 */
function actionsOf(key, isOwn) {
  const { id, enabled, threadId } = key;
  const startThread = () =>
    confirm(
      `Start a new thread for ${nameOf(key)}?`,
      'Its agent leaves its workspace behind, and may no longer write to the branches that it made',
      'Start a new thread',
      async () => {
        await api('POST /v1/keys/{id}/thread', { id });
        toast("The key's next call starts a fresh thread.");
      },
    );
  const flip = () => api('PATCH /v1/keys/{id}', { id, body: { enabled: !enabled } }).then(redraw);
  const disableOwn = () => confirm('Disable your own key?', LOCKS_YOU_OUT, 'Disable', flip);
  const revoke = () =>
    confirm(
      isOwn ? 'Revoke your own key?' : `Revoke ${nameOf(key)}?`,
      isOwn ? LOCKS_YOU_OUT : 'Its runs and sessions end at once, and for good',
      'Revoke',
      () => api('DELETE /v1/keys/{id}', { id }).then(redraw),
    );
  return [
    threadId && button('New thread', startThread, 'quiet'),
    button('Expiry', () => changeExpiry(key), 'quiet'),
    button(enabled ? 'Disable' : 'Enable', isOwn ? disableOwn : flip, 'quiet'),
    button('Revoke', revoke, 'quiet'),
  ];
}

/**
 * @param {Api.Named[]} agents
 * @param {Api.Session} session
 * @param {string} [agentId]
 */
export function newKey(agents, session, agentId) {
  /** @param {Api.NewKey} body */
  const submit = (body) => issueKey(body, session);
  const hint = !agents.length && 'Create an agent first';
  dialog(
    'New key',
    agentId && muted('People need no key: ', link('/tokens', 'Tokens'), ' shows how they connect.'),
    form({
      draft: `key/${agentId ?? 'new'}`,
      start: { agentId, role: agents.length ? 'agent' : 'approver' },
      buttons: [{ label: 'Create the key', submit }],
      fields: (f) => [
        f.text('name', 'Name', { hint: 'Who or what will hold it' }),
        f.select('role', 'Role', ROLES),
        f.when(
          'role',
          'agent',
          f.select('agentId', 'Agent', choices(agents), { required: true, hint }),
        ),
        f.select('expiresAt', 'Expires', LIVES, fromNow()),
      ],
    }),
  );
}

/** @param {string} what */
export const copyNow = (what) => notice('warn', `Copy ${what} now. It cannot be shown again.`);

/**
 * Creates a key, and shows it. An agent's comes with the configuration of each client.
 * @param {Api.NewKey} body
 * @param {Api.Session} session
 */
export async function issueKey(body, session) {
  const { publicUrl } = session;
  // Read first, so that no failure comes between making the key and showing it.
  const agent = body.agentId && (await api('GET /v1/agents/{id}', { id: body.agentId }));
  const { key } = await api('POST /v1/keys', { body });
  if (!agent) return showOnce('Your new key', copyNow('the key'), snippet('Key', key));
  const clients = clientSnippets({ publicUrl, key, isLocal: agent.workspace?.type === 'local' });
  showOnce(
    `Add ${nameOf(agent)} to a client`,
    copyNow('the configuration'),
    clients.map(({ label, text }) => snippet(withCode(label), text)),
    snippet('The key alone', key),
    loopbackWarning(session),
  );
}
