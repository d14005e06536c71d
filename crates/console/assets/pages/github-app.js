// Creating the GitHub App from a manifest.

import { button } from '../action.js';
import { api } from '../api.js';
import { dialog } from '../dialog.js';
import { h } from '../dom.js';
import { advanced } from '../form/fields.js';
import { form } from '../form/form.js';
import { leave } from '../router.js';
import { code, muted, notice, prose } from '../ui.js';

/**
 * What to show while there is no App.
 * @param {Api.Session} session
 */
export function appCreation(session) {
  if (!session.isOperator) {
    return muted(
      prose(
        'Every organization shares the App, so only the operator can create it: `novo console` prints their link',
      ),
    );
  }
  const lead =
    'GitHub shows you the App first. Its keys then come straight here, and are stored sealed.';
  return appForm(session, () => muted(lead), 'Create the App on GitHub');
}

/**
 * @param {Api.AppStatus} app
 * @param {Api.Session} session
 */
export function appSummary(app, session) {
  const warning =
    'Every connection of every organization stops working until it is repaired with the new App.';
  const replace = () =>
    dialog(
      'Replace the GitHub App',
      appForm(session, () => notice('warn', warning), 'Create a new App on GitHub'),
    );
  return h(
    'div.summary',
    {},
    muted(
      app.slug ? code(app.slug) : 'The App',
      app.isFromSettings ? " comes from the gateway's settings." : ' has been created.',
    ),
    session.isOperator && !app.isFromSettings && button('Replace', replace, 'quiet'),
  );
}

/**
 * @param {Api.Session} session
 * @param {() => Child} lead
 * @param {string} label
 */
function appForm({ publicUrl }, lead, label) {
  return form({
    draft: 'app/new',
    start: { webhooks: publicUrl.startsWith('https:') },
    buttons: [{ label, submit: leaveForGithub }],
    fields: (f) => [
      lead(),
      f.text('organization', 'GitHub organization', {
        placeholder: 'acme',
        hint: 'The owner of your repositories. Leave it empty for your personal account',
      }),
      advanced(
        'Advanced',
        f.check('public', 'Other GitHub accounts may install it'),
        f.check('webhooks', 'GitHub can reach this gateway', {
          hint: 'Turns on webhooks. Without them, a timer notices changes',
        }),
        f.check('workflows', 'Agents may be allowed to change workflow files'),
        f.check('members', 'Agents are told which authors are private members', {
          hint: 'Adds the members permission, which only an owner can install',
        }),
        f.check('accountTools', 'Agents may be allowed gists, new repositories and forks', {
          hint: 'Adds the administration permission, which only an owner can install',
        }),
      ),
    ],
  });
}

/** @param {Api.AppChoices} body */
async function leaveForGithub(body) {
  const { action, manifest } = await api('POST /app/manifest', { body });
  const input = h('input', { type: 'hidden', name: 'manifest', value: manifest });
  leave(() => document.body.appendChild(h('form', { method: 'post', action }, input)).submit());
}
