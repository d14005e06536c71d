import { button } from '../action.js';
import { api, beginSession, unbind } from '../api.js';
import { h } from '../dom.js';
import { form } from '../form/form.js';
import { go, here, redraw, rename } from '../router.js';
import { card, header, link, muted, prose } from '../ui.js';
import { destination, goOn, providerButtons } from './providers.js';

/** @param {Child} [refusal] Why the last try failed. */
export async function signInPage(refusal) {
  const fragment = new URLSearchParams(location.hash.slice(1));
  const token = fragment.get('link');
  return token
    ? byLink(token, fragment.get('org'))
    : byProviderOrKey(await providerButtons(), refusal);
}

/**
 * @param {HTMLElement[]} providers
 * @param {Child} refusal
 */
function byProviderOrKey(providers, refusal) {
  /** @param {{ key: string }} body */
  const submit = async (body) => {
    beginSession(await api('POST /session', { body }));
    if (here() === '/sign-in') goOn(destination());
    else redraw();
  };
  const attributes = { type: 'password', autofocus: true, autocomplete: 'current-password' };
  const keyForm = form({
    draft: null,
    buttons: [{ label: 'Sign in', style: providers.length ? 'plain' : 'primary', submit }],
    fields: (f) =>
      f.text('key', 'Key', { required: true, hint: 'An admin or approver key', attributes }),
  });
  const lead = here().startsWith('/approvals/') && 'An agent has asked for a decision.';
  return [
    card(
      null,
      header('Sign in', { lead }),
      refusal,
      providers.length > 0 && h('div.ways', {}, providers),
      keyForm,
    ),
    muted(prose('Do you run this gateway? `novo console` prints a sign-in link')),
  ];
}

/**
 * Nothing is spent until the person presses the button.
 * @param {string} token
 * @param {string | null} organization
 */
function byLink(token, organization) {
  /** @param {{ organization: string }} body */
  const submit = async (body) => {
    beginSession(await api('POST /session/link', { body: { ...body, link: token } }));
    rename('/');
    redraw();
  };
  const organizationForm = form({
    draft: null,
    start: { organization },
    buttons: [{ label: 'Sign in', submit }],
    fields: (f) =>
      f.text('organization', 'Organization', {
        required: true,
        hint: 'Agents, keys and connections belong to it. A new name creates one',
        attributes: { autofocus: true },
      }),
  });
  const lead = "This link signs you in as the gateway's operator. It works once.";
  return [
    card(null, header('Welcome to Novo', { lead }), organizationForm),
    muted(link('/', 'Sign in another way')),
  ];
}

/**
 * A tab moves to another organization only when the person says so.
 * @param {Api.Organization} organization
 */
export function otherOrganizationPage({ name }) {
  const follow = () => {
    unbind();
    go('/');
  };
  const lead = `Another tab has signed in to ${name}, and a browser holds one session at a time.`;
  return card(
    null,
    header('You have changed organization', { lead }),
    h('div.actions', {}, button(`Continue in ${name}`, follow, 'primary')),
  );
}
