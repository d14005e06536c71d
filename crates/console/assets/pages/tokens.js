import { button, snippet } from '../action.js';
import { api } from '../api.js';
import { confirm, dialog } from '../dialog.js';
import { h } from '../dom.js';
import { feed } from '../live.js';
import { shortId } from '../names.js';
import { redraw } from '../router.js';
import { personSnippets } from '../snippets.js';
import { badge, code, header, muted, time, withCode } from '../ui.js';
import { loopbackWarning } from './authorize.js';

/** @param {Visit} visit */
export async function tokensPage(visit) {
  const { session } = visit;
  return [
    header('Tokens', {
      lead: 'Each lets one client act for one person as one agent. None can approve or configure.',
      actions: button('Connect a client', () => showHowToConnect(session), 'primary'),
    }),
    await feed(visit, 'GET /v1/tokens', {
      empty: 'No client has signed in yet.',
      describe: (token) => {
        const hasExpired = new Date(token.expiresAt) < new Date();
        return {
          title: h('bdi', {}, token.clientName),
          detail: [
            session.isAdmin && token.personName,
            `as ${token.agentName ?? shortId(token.agentId)}`,
            code(shortId(token.id)),
            ['allowed ', time(token.createdAt)],
            token.lastUsedAt && ['last used ', time(token.lastUsedAt)],
            token.revokedAt
              ? ['revoked ', time(token.revokedAt)]
              : [hasExpired ? 'expired ' : 'expires ', time(token.expiresAt)],
          ],
          status: token.revokedAt ? badge('revoked') : hasExpired && badge('expired'),
          actions:
            !token.revokedAt && !hasExpired && button('Revoke', () => revoke(token), 'quiet'),
        };
      },
    }),
  ];
}

/** @param {Api.Token} token */
function revoke({ id }) {
  confirm(
    'Revoke this token?',
    'Its runs end at once, and its client must be allowed again',
    'Revoke',
    () => api('DELETE /v1/tokens/{id}', { id }).then(redraw),
  );
}

/** @param {Api.Session} session */
function showHowToConnect(session) {
  dialog(
    'Connect a client',
    muted(
      'A client needs only the URL. It opens your browser, where you choose one of your agents.',
    ),
    personSnippets(session.publicUrl).map(({ label, text }) => snippet(withCode(label), text)),
    loopbackWarning(session),
  );
}
