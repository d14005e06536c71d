import { button, toast } from '../action.js';
import { api, hasCode } from '../api.js';
import { confirm, dialog } from '../dialog.js';
import { editor } from '../form/editor.js';
import { feed, later, live } from '../live.js';
import { goAfter, redraw } from '../router.js';
import { badge, card, code, count, facts, header, notice, prose, rows, time } from '../ui.js';
import { connectForm, outcomeOfTrip } from './authorize.js';
import { saveAndReport } from './reach.js';

const GITHUB_PATIENCE_SECONDS = 8;

/** @type {Record<NonNullable<Api.GithubConnection['problem']>, [string, string]>} */
const PROBLEMS = {
  switched_off: ['disabled', 'Switched off'],
  suspended: ['error', 'Suspended on GitHub'],
  uninstalled: ['error', 'Uninstalled'],
  authorization_lapsed: ['error', 'Authorization lapsed'],
  not_installed: ['pending', 'Not installed yet'],
  link_expired: ['pending', 'Link expired'],
  awaiting_owner: ['pending', 'Waiting for an owner'],
  failed: ['error', 'Failed'],
};

/** @param {Api.GithubConnection} connection */
const stateOf = ({ problem }) => (problem ? badge(...PROBLEMS[problem]) : badge('ready'));

/** @param {Visit} visit */
export async function connectionsPage(visit) {
  const connect = () =>
    dialog('Connect GitHub', connectForm(visit.session, { returnTo: '/connections' }));
  return [
    header('Connections', {
      lead: 'Each one binds an installation of the GitHub App, and says what agents may reach.',
      actions: button('Connect GitHub', connect, 'primary'),
    }),
    await outcomeOfTrip(visit.session),
    await feed(visit, 'GET /v1/github-connections', {
      empty: 'GitHub is not connected yet.',
      describe: (connection) => ({
        title: connection.name,
        path: `/connections/${connection.id}`,
        detail: [
          connection.account?.login,
          count(connection.access.repositories.length, 'repository', 'repositories'),
        ],
        status: stateOf(connection),
      }),
    }),
  ];
}

/** @param {Visit} visit */
export async function connectionPage({ id, session, signal }) {
  const load = () => api('GET /v1/github-connections/{id}', { id });
  const [connection, outcome] = await Promise.all([load(), outcomeOfTrip(session)]);
  const overview = await live(signal, load, (now) => {
    // An owner has finished connecting it, so there is access to show.
    if (now.account && !connection.account) redraw();
    return overviewOf(now, session);
  });
  return [overview, outcome, connection.account && card('Access', accessEditor(connection, load))];
}

/**
 * @param {Api.GithubConnection} connection
 * @param {Api.Session} session
 */
function overviewOf(connection, session) {
  const { id, name, enabled, problem, statusReason, account, lastSyncedAt } = connection;
  const { authorizationLapsed, openLinkExpiresAt } = connection;
  const sync = async () => {
    const synced = await saveAndReport(
      id,
      () => api('POST /v1/github-connections/{id}/sync', { id }),
      { done: 'Synced with GitHub' },
    );
    if (synced.problem)
      toast(
        ['Agents cannot use it. ', prose(synced.statusReason ?? PROBLEMS[synced.problem][1])],
        'warn',
      );
  };
  const probe = () => api('POST /v1/github-connections/{id}/test', { id }).then(report);
  const repair = () =>
    dialog(`Repair ${name}`, connectForm(session, { connection, returnTo: `/connections/${id}` }));
  const flip = () =>
    saveAndReport(
      id,
      () => api('PATCH /v1/github-connections/{id}', { id, body: { enabled: !enabled } }),
      { done: enabled ? 'Switched off' : 'Switched on' },
    );
  const remove = () =>
    confirm(`Delete ${name}?`, 'The App stays installed on GitHub', 'Delete', () =>
      goAfter(api('DELETE /v1/github-connections/{id}', { id }), () => '/connections'),
    );
  const needsRepair =
    authorizationLapsed ?? (problem && !['switched_off', 'suspended'].includes(problem));
  return [
    header(name, {
      parent: ['/connections', 'Connections'],
      actions: [
        button('Sync', sync),
        button('Test', () => dialog(`Test of ${name}`, later('Asking GitHub…', probe))),
        button('Repair', repair, needsRepair ? 'primary' : 'plain'),
        button(enabled ? 'Switch off' : 'Switch on', flip),
        button('Delete', remove, 'danger'),
      ],
    }),
    statusReason && notice('warn', prose(statusReason)),
    authorizationLapsed &&
      !problem &&
      notice(
        'warn',
        'The authorization of the person who connected has lapsed. Agents keep working, but nothing can be added until you press Repair.',
      ),
    card(
      null,
      facts({
        Status: stateOf(connection),
        Account: account && `${account.login} (${account.type.toLowerCase()})`,
        'Open link': openLinkExpiresAt && ['Works until ', time(openLinkExpiresAt)],
        'Last sync': lastSyncedAt && time(lastSyncedAt),
        ID: code(id),
      }),
    ),
  ];
}

/**
 * Access can be narrowed at once. What could be added follows when GitHub has answered.
 * @param {Api.GithubConnection} stored
 * @param {() => Promise<Api.GithubConnection>} reload
 */
function accessEditor(stored, reload) {
  const { id } = stored;
  /** @type {Api.GithubRepository[]} */
  let selected = [];
  const progress = later('Asking GitHub which repositories could be added…', async () => {
    const query = { timeoutSeconds: GITHUB_PATIENCE_SECONDS };
    try {
      selected = (await api('GET /v1/github-connections/{id}/repositories', { id, query })).data;
      refresh();
    } catch (error) {
      // The top of the page says why it is not ready.
      if (!hasCode(error, 'connection_not_ready')) throw error;
    }
    return null;
  });
  /** @param {Api.GithubConnectionPatch} body */
  const save = (body) =>
    saveAndReport(id, () => api('PATCH /v1/github-connections/{id}', { id, body }));
  const { element, refresh } = editor({
    stored,
    reload,
    save,
    apart: ['access'],
    fields: (f, { access }) => [
      f.text('name', 'Name', { required: true }),
      f.checklist(
        'access.repositories',
        'Repositories',
        Object.fromEntries(selected.map((each) => choiceOf(each, access))),
        {
          locked: selected
            .filter(({ grantable }) => !grantable)
            .map(({ repository }) => repository),
          hint: 'One that is newly selected on GitHub appears here, and stays off until you grant it',
        },
      ),
      progress,
      f.check('access.account', 'Tools may act as the person who connected', {
        hint: 'For gists, new repositories and forks',
      }),
      f.lines('access.owners', 'Owners of new repositories and forks', {
        empty: [],
        hint: 'One login on each line',
      }),
    ],
  });
  return element;
}

/**
 * A repository that was renamed keeps the box of the name that the grant knows it by.
 * @param {Api.GithubRepository} selected
 * @param {Api.GithubAccess} access
 * @returns {[string, Child]}
 */
function choiceOf(
  { repository, formerName, private: isPrivate, grantable, notGrantableReason },
  access,
) {
  const obstacle =
    notGrantableReason === 'authorization_lapsed'
      ? 'Repair to add it'
      : 'Whoever connected cannot push to it';
  return [
    formerName && access.repositories.includes(formerName) ? formerName : repository,
    [
      repository,
      formerName && badge('renamed', `Was ${formerName}`),
      !isPrivate && badge('public'),
      !grantable && badge('locked', obstacle),
    ],
  ];
}

/** @param {Api.GithubConnectionTest} result */
function report({ ok, error, repositories, accountGrant }) {
  const probes = [...repositories, ...(accountGrant ? [accountGrant] : [])];
  return [
    ok
      ? notice('good', 'Every check passed.')
      : notice('bad', prose(error ?? 'Some checks failed')),
    rows(
      probes,
      (probe) => ({
        title: 'repository' in probe ? probe.repository : `Acting as ${probe.login}`,
        detail: [probe.error && prose(probe.error)],
        status: badge(probe.ok ? 'passed' : 'failed'),
      }),
      'No repository was checked.',
    ),
  ];
}
