// The page on which a person lets a client act for them. A client sends their browser here with its
// request as the query. Without one, the page asks for the code that a device shows.

import { button } from '../action.js';
import { api, endSession, hasCode } from '../api.js';
import { find, findAll, h } from '../dom.js';
import { choices } from '../form/fields.js';
import { form } from '../form/form.js';
import { explain } from '../messages.js';
import { redraw } from '../router.js';
import { holdBack, swap } from '../steady.js';
import { card, code, facts, header, link, muted, notice } from '../ui.js';

const CHECK_DEVICE =
  'Go on only if you started this yourself, on a machine of your own. If someone sent you the ' +
  'code, they would act as you.';

/** @param {Api.Session} session */
export async function consentPage({ person, organization }) {
  const signOut = button('Sign out', () => endSession().then(redraw), 'quiet');
  if (!person) {
    const lead = 'A client acts for a person, and this browser is signed in with a key.';
    return card(null, header('Sign in as yourself', { lead }), h('div.actions', {}, signOut));
  }
  const region = h('div');
  /** @param {Child} content */
  const show = (content) => {
    swap(region, content);
    find('h1')?.focus();
  };
  const query = location.search.slice(1);
  region.append(query ? await aboutRequest({ query }, show) : deviceForm(show));
  // Whoever opens this page may have timed it to meet a click.
  holdBack(findAll('button', region));
  return [region, muted(`Signed in as ${person.name}, in ${organization.name}. `, signOut)];
}

/** @typedef {(content: Child) => void} Show */

/**
 * @param {Api.Asking} asking
 * @param {Show} show
 */
async function aboutRequest(asking, show) {
  try {
    return ask(asking, await api('POST /consent', { body: asking }), show);
  } catch (error) {
    if (!hasCode(error, 'invalid_request')) throw error;
    const lead = explain(error, { isBesideField: true });
    return card(null, header('This client cannot sign in', { lead }));
  }
}

/** @param {Show} show */
function deviceForm(show) {
  /** @param {{ userCode: string }} body */
  const submit = async (body) => show(ask(body, await api('POST /consent', { body }), show));
  const attributes = { autofocus: true, autocomplete: 'off', autocapitalize: 'characters' };
  return card(
    null,
    header('Connect a device', { lead: 'Enter the code that it shows.' }),
    form({
      draft: null,
      buttons: [{ label: 'Continue', submit }],
      fields: (f) => f.text('userCode', 'Code', { required: true, attributes }),
    }),
  );
}

/**
 * @param {Api.Asking} asking
 * @param {Api.Question} question
 * @param {Show} show
 */
function ask(asking, question, show) {
  const { clientName, publisher, destination, isLocal, agents } = question;
  /** @param {string} [agentId] Without one, the client is denied. */
  const answer = async (agentId) => {
    const { redirect } = await api('POST /consent/answer', { body: { asking, agentId } });
    show(answered(Boolean(agentId)));
    if (redirect) location.replace(redirect);
  };
  const about = facts({
    'Calls itself': h('bdi', {}, clientName),
    'Published by': publisher && code(publisher),
    'Gets access at': destination && [code(destination), isLocal && ', on this computer'],
  });
  if (!agents.length) {
    const lead = 'A client acts as one of your agents. Ask an admin to give you one, then reload.';
    const deny = button('Deny', () => answer());
    return card(null, header('You have no agent yet', { lead }), about, h('div.actions', {}, deny));
  }
  /** @param {{ agentId: string }} body */
  const allow = ({ agentId }) => answer(agentId);
  const lead =
    'It will work in your name as the agent that you choose. It cannot approve or configure.';
  return card(
    null,
    header('Allow this client?', { lead }),
    about,
    notice('warn', adviceOn(question)),
    form({
      draft: null,
      buttons: [
        { label: 'Allow', submit: allow },
        { label: 'Deny', style: 'plain', submit: () => answer() },
      ],
      fields: (f) => f.select('agentId', 'Agent', choices(agents), { required: true }),
    }),
  );
}

/** @param {Api.Question} question */
function adviceOn({ destination, isLocal }) {
  if (!destination) return CHECK_DEVICE;
  return isLocal
    ? 'Any program can give this name. Go on only if you have just connected one yourself.'
    : 'Any client can give this name. Go on only if you trust the site that gets access.';
}

/** @param {boolean} isAllowed */
function answered(isAllowed) {
  const lead = 'You can close this tab and go back to the client.';
  return card(
    null,
    header(isAllowed ? 'The client is allowed' : 'The client is denied', { lead }),
    isAllowed && muted('You can revoke its token under ', link('/tokens', 'Tokens'), '.'),
  );
}
