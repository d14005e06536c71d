import { ROOT, signIn } from '../api.js';
import { h } from '../dom.js';
import { fieldsOf, form } from '../form.js';
import { here, redraw, rename } from '../router.js';
import { card, header, link, muted, prose } from '../ui.js';

export const brand = () =>
  h('div.brand', {}, h('img', { src: `${ROOT}/assets/icon.svg`, alt: '' }), 'Novo');

export function signInPage() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  return h('main.door', {}, brand(), fragment.has('link') ? byLink(fragment) : byKey());
}

function byKey() {
  const key = fieldsOf().text('key', 'Key', {
    type: 'password',
    required: true,
    autofocus: true,
    autocomplete: 'current-password',
    hint: 'An admin or approver key',
  });
  const submit = (body) => signIn('/session', body).then(redraw);
  const lead = here().startsWith('/approvals/') && 'An agent is waiting for a decision.';
  return [
    card(null, header('Sign in', { lead }), form(key, { label: 'Sign in', submit })),
    muted(prose('Do you run this gateway? `novo console` prints a sign-in link')),
  ];
}

// Nothing is spent until the person presses the button.
function byLink(fragment) {
  const organization = fieldsOf({ organization: fragment.get('org') }).text(
    'organization',
    'Organization',
    {
      required: true,
      autofocus: true,
      hint: 'Agents, keys and connections belong to it. A new name creates one',
    },
  );
  const submit = async (body) => {
    await signIn('/session/link', { ...body, link: fragment.get('link') });
    rename('/');
    redraw();
  };
  const lead = "This link signs you in as the gateway's operator. It works once.";
  return [
    card(
      null,
      header('Welcome to Novo', { lead }),
      form(organization, { label: 'Sign in', submit }),
    ),
    muted(link('/', 'Sign in with a key instead')),
  ];
}
