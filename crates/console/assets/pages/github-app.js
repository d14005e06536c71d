// Creating the GitHub App from a manifest.

import { request } from '../api.js';
import { h } from '../dom.js';
import { advanced, fieldsOf, form, formDialog } from '../form.js';
import { button, code, muted, notice, prose } from '../ui.js';

/** What to show while there is no App. */
export function appCreation(session) {
  if (!session.isOperator) {
    return muted(
      prose(
        'Every organization shares the App, so only the operator can create it: `novo console` prints their link',
      ),
    );
  }
  const lead = muted(
    'GitHub shows you the App first. Its keys then come straight here, and are stored sealed.',
  );
  return form([lead, appFields(session)], {
    label: 'Create the App on GitHub',
    submit: leaveForGithub,
  });
}

export function appSummary(app, session) {
  const replace = () => {
    const warning =
      'Every connection of every organization stops working until it is repaired with the new App.';
    formDialog('Replace the GitHub App', [notice('warn', warning), appFields(session)], {
      label: 'Create a new App on GitHub',
      submit: leaveForGithub,
    });
  };
  return h(
    'div.summary',
    {},
    muted(
      app.slug ? code(app.slug) : 'The App',
      app.isFromSettings ? " comes from the gateway's settings." : ' is ready.',
    ),
    session.isOperator && !app.isFromSettings && button('Replace', replace, 'quiet'),
  );
}

function appFields({ publicUrl }) {
  const f = fieldsOf({ webhooks: publicUrl.startsWith('https:') });
  return [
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
      f.check('accountTools', 'Agents may be allowed gists, new repositories and forks', {
        hint: 'Adds the administration permission, which only an owner can install',
      }),
    ),
  ];
}

async function leaveForGithub(choices) {
  const { action, manifest } = await request('POST', '/app/manifest', choices);
  const input = h('input', { type: 'hidden', name: 'manifest', value: manifest });
  document.body.appendChild(h('form', { method: 'post', action }, input)).submit();
}
