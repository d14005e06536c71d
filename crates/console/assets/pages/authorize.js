// The ways to GitHub that make or repair a connection, and what came of one.

import { snippet } from '../action.js';
import { ROOT, api, firstOf, hasCode } from '../api.js';
import { confirm, showOnce } from '../dialog.js';
import { form } from '../form/form.js';
import { leave, redraw } from '../router.js';
import { code, muted, notice, prose, time } from '../ui.js';

/** Where the id of the connection is kept while the tab is on GitHub. */
const TRIP = `novo-trip:${ROOT}`;

/**
 * @param {Api.Session} session
 * @param {object} purpose
 * @param {Api.GithubConnection} [purpose.connection] The one to go on with, or to repair.
 * @param {string} [purpose.name] A new one's name, if the person is not asked for it.
 * @param {string} purpose.returnTo The screen that GitHub sends them back to.
 */
export function connectForm(session, { connection, name, returnTo }) {
  /** @typedef {Pick<Api.NewGithubAuthorization, 'name'>} Typed */
  /** @param {Typed} typed */
  const subject = async (typed) => {
    const wanted = { name, ...typed };
    const known = connection ?? (await unfinished(wanted.name));
    return known ? { connectionId: known.id } : wanted;
  };
  /** @type {(way: 'url' | 'oauthUrl') => (typed: Typed) => Promise<void>} */
  const leaveBy = (way) => async (typed) =>
    authorize(
      { ...(await subject(typed)), returnUrl: location.origin + ROOT + returnTo },
      (links) => {
        sessionStorage.setItem(TRIP, links.id);
        leave(() => location.assign(links[way]));
      },
    );
  /** @param {Typed} typed */
  const forOwner = async (typed) =>
    authorize({ ...(await subject(typed)), forOwner: true }, (links) =>
      showOwnersLink(links, session),
    );
  const isInstalled = connection?.account && connection.problem !== 'uninstalled';
  return form({
    draft: 'connection/new',
    buttons: [
      { label: isInstalled ? 'Continue on GitHub' : 'Install on GitHub', submit: leaveBy('url') },
      !isInstalled && {
        label: 'It is installed already',
        style: 'plain',
        submit: leaveBy('oauthUrl'),
      },
      { label: 'Get a link for an owner', style: 'plain', submit: forOwner },
    ],
    fields: (f) => [
      !connection &&
        !name &&
        f.text('name', 'Name', { required: true, placeholder: 'acme-github' }),
      muted(
        isInstalled
          ? 'Authorize it again on GitHub. It keeps its agents, and its access does not grow.'
          : 'Install the App, and choose on GitHub which repositories it may reach.',
        ' If you may not do that there, send a link to an owner.',
      ),
      connection?.statusReason && notice('warn', prose(connection.statusReason)),
    ],
  });
}

/**
 * A connection of this name that was begun and left, which a second try goes on with.
 * @param {string | null | undefined} name
 */
const unfinished = (name) =>
  firstOf('GET /v1/github-connections', (each) => each.name === name && !each.account);

/**
 * New links end the earlier ones, which may have been forwarded, so that takes a second yes.
 * @param {Api.NewGithubAuthorization} body
 * @param {(links: Api.GithubAuthorizationLinks) => void} use
 */
async function authorize(body, use) {
  /** @param {boolean} keepOpenLink */
  const ask = (keepOpenLink) =>
    api('POST /v1/github-connections/authorize', { body: { ...body, keepOpenLink } }).then(use);
  try {
    await ask(true);
  } catch (error) {
    if (!hasCode(error, 'authorization_open')) throw error;
    const until = time(String(error.details.expiresAt)).textContent;
    confirm(
      'End the earlier link?',
      `An earlier link for this connection works until ${until}. If you sent it to someone, it will fail for them once you go on`,
      'End it and go on',
      () => ask(false),
    );
  }
}

/**
 * @param {Api.GithubAuthorizationLinks} links
 * @param {Api.Session} session
 */
function showOwnersLink({ url, expiresAt }, session) {
  redraw();
  showOnce(
    'A link for an owner',
    muted(
      'Send this link to an owner of the GitHub account. They need no Novo key, and are told whether it worked. It lasts until ',
      time(expiresAt),
      ', and cannot be shown again.',
    ),
    loopbackWarning(session),
    snippet('Link', url),
  );
}

/**
 * For whatever leads to the gateway and may be carried to another machine.
 * @param {Api.Session} session
 */
export function loopbackWarning({ publicUrl }) {
  const { hostname } = new URL(publicUrl);
  return (
    /^(127\.[\d.]+|0\.0\.0\.0|\[::1?\]|(.+\.)?localhost)$/.test(hostname) &&
    notice(
      'warn',
      'This works only on the machine that runs the gateway, whose address is ',
      code(hostname),
      '. For another machine, set ',
      code('NOVO_PUBLIC_URL'),
      ' to an address that it can reach.',
    )
  );
}

/**
 * Whoever connects GitHub from the operator's link becomes the first admin.
 * @param {string} connectionId
 */
async function firstAdmin(connectionId) {
  const person = await api('POST /first-admin', { body: { connectionId } });
  return person && ` You are the first admin, as ${person.name}. From now on, sign in with GitHub.`;
}

/**
 * What came of the trip to GitHub that this tab is back from, if it is.
 * @param {Api.Session} session
 */
export async function outcomeOfTrip({ isOperator }) {
  const id = sessionStorage.getItem(TRIP);
  sessionStorage.removeItem(TRIP);
  if (!id) return null;
  try {
    const { status, statusReason, connection } = await api(
      'GET /v1/github-connections/authorize/{id}',
      { id },
    );
    if (status === 'completed') {
      const welcome = isOperator && (await firstAdmin(id));
      return !connection.problem && notice('good', `“${connection.name}” is connected.`, welcome);
    }
    const isRepeated = statusReason === connection.statusReason;
    return (
      status === 'failed' &&
      notice(
        'bad',
        `Authorizing “${connection.name}” failed. `,
        !isRepeated && statusReason && prose(statusReason),
      )
    );
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error;
    return null;
  }
}
