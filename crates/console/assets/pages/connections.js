import { ROOT, api } from '../api.js';
import { h } from '../dom.js';
import { confirm, fieldsOf, form, formDialog } from '../form.js';
import { feed } from '../live.js';
import { go, redraw } from '../router.js';
import {
  badge,
  button,
  card,
  code,
  count,
  dialog,
  facts,
  header,
  muted,
  notice,
  prose,
  rows,
  snippet,
  time,
  toast,
} from '../ui.js';

export const authorize = (body, returnPath) =>
  api.post('/github-connections/authorize', {
    ...body,
    returnUrl: location.origin + ROOT + returnPath,
  });

export async function connectionsPage(context) {
  const describe = ({ id, name, account, access, status }) => ({
    title: name,
    path: `/connections/${id}`,
    detail: [account?.login, count(access.repositories.length, 'repository', 'repositories')],
    status: badge(status),
  });
  const connect = () =>
    formDialog(
      'Connect GitHub',
      fieldsOf().text('name', 'Name', { required: true, placeholder: 'acme-github' }),
      {
        label: 'Continue',
        submit: async (body) => waysToGithub(await authorize(body, '/connections')),
      },
    );
  return [
    header('Connections', {
      lead: 'Each one binds an installation of the GitHub App, and says what agents may reach.',
      actions: button('Connect GitHub', connect, 'primary'),
    }),
    // GitHub's callback adds parameters of its own to the address.
    await feed(
      { ...context, query: { cursor: context.query.cursor } },
      '/github-connections',
      describe,
      'GitHub is not connected yet.',
    ),
  ];
}

function waysToGithub({ url, oauthUrl, expiresAt }) {
  return [
    h(
      'div.actions',
      {},
      button('Continue on GitHub', () => location.assign(url), 'primary'),
      url !== oauthUrl && button('It is installed already', () => location.assign(oauthUrl)),
    ),
    muted(
      'If you may not install Apps there, send this link to an owner. It works once, until ',
      time(expiresAt),
      '.',
    ),
    snippet('Link', url),
  ];
}

export async function connectionPage({ id }) {
  const path = `/github-connections/${id}`;
  const [connection, selection] = await Promise.all([
    api.get(path),
    api.get(`${path}/repositories`).catch((error) => ({ error })),
  ]);
  const { name, status, statusReason, account, lastSyncedAt } = connection;
  const sync = async () => {
    await api.post(`${path}/sync`);
    toast('Synced with GitHub');
    redraw();
  };
  const repair = async () =>
    dialog(
      'Repair the connection',
      waysToGithub(await authorize({ connectionId: id }, `/connections/${id}`)),
    );
  const remove = () =>
    confirm('Delete this connection?', 'The App stays installed on GitHub', 'Delete', () =>
      api.delete(path).then(() => go('/connections')),
    );
  return [
    header(name, {
      parent: ['/connections', 'Connections'],
      actions: [
        button('Sync', sync),
        button('Test', async () => showProbe(await api.post(`${path}/test`))),
        button('Repair', repair, status === 'ready' ? 'plain' : 'primary'),
        button('Delete', remove, 'danger'),
      ],
    }),
    statusReason && notice('warn', prose(statusReason)),
    card(
      null,
      facts({
        Status: badge(status),
        Account: account && `${account.login} (${account.type.toLowerCase()})`,
        Synced: lastSyncedAt && time(lastSyncedAt),
        ID: code(id),
      }),
    ),
    account && card('Access', accessForm(path, connection, selection)),
  ];
}

function accessForm(path, connection, { data: selected = [], error }) {
  const f = fieldsOf(connection);
  const label = ({ repository, private: isPrivate, grantable }) => [
    repository,
    [
      repository,
      !isPrivate && badge('public'),
      !grantable && badge('locked', 'You cannot push to it'),
    ],
  ];
  const submit = async (body) => {
    await api.patch(path, { ...body, configVersion: connection.configVersion });
    toast('Saved');
    redraw();
  };
  const content = [
    f.text('name', 'Name', { required: true }),
    error && error.message !== connection.statusReason && notice('warn', prose(error.message)),
    f.checklist('access.repositories', 'Repositories', Object.fromEntries(selected.map(label)), {
      locked: selected.filter(({ grantable }) => !grantable).map(({ repository }) => repository),
      hint: 'One that is newly selected on GitHub appears here, and stays off until you grant it',
    }),
    f.check('access.account', 'Tools may act as the person who connected', {
      hint: 'For gists, new repositories and forks',
    }),
    f.lines('access.owners', 'Owners of new repositories and forks', {
      empty: [],
      hint: 'One login on each line',
    }),
  ];
  return form(content, { label: 'Save', submit });
}

function showProbe({ ok, error, repositories, accountGrant }) {
  const describe = (probe) => ({
    title: probe.repository ?? `Acting as ${probe.login}`,
    detail: [probe.error && prose(probe.error)],
    status: badge(probe.ok ? 'passed' : 'failed'),
  });
  dialog(
    'Test result',
    ok
      ? notice('good', 'Every check passed.')
      : notice('bad', prose(error ?? 'Some checks failed')),
    rows([...repositories, accountGrant].filter(Boolean), describe, 'No repository was checked.'),
  );
}
