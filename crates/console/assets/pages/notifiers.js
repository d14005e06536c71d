// Who is told that something needs a person, and whether the telling works.

import { button, snippet, toast } from '../action.js';
import { api } from '../api.js';
import { confirm, dialog, showOnce } from '../dialog.js';
import { h } from '../dom.js';
import { editor } from '../form/editor.js';
import { OMIT } from '../form/fields.js';
import { form } from '../form/form.js';
import { feed, later } from '../live.js';
import { redraw } from '../router.js';
import { badge, count, header, notice, prose, time } from '../ui.js';
import { copyNow } from './keys.js';

/** @type {Record<Api.NotifierType, string>} */
const TYPES = { slack: 'Slack', webhook: 'Signed webhook' };

/** @type {Record<Api.NotifierEvent, string>} */
const EVENTS = {
  'approval.requested': 'A call waits for approval',
  'approval.decided': 'An approval is decided',
  'action.unknown': "A write's outcome is unknown",
  'connection.broken': 'A connection breaks',
};

/** @param {Visit} visit */
export async function notifiersPage(visit) {
  return [
    header('Notifiers', {
      lead: 'Tell a Slack channel, or a webhook of yours, when something needs a person.',
      actions: button('New notifier', create, 'primary'),
    }),
    await feed(visit, 'GET /v1/notifiers', {
      describe,
      empty: 'There are none yet, so nobody is told that a call is waiting.',
    }),
  ];
}

/**
 * @param {Api.Notifier} notifier
 * @returns {Row}
 */
function describe(notifier) {
  const { id, name, type, events, enabled, waiting, lastDeliveredAt, lastFailure } = notifier;
  const isFailing = lastFailure && new Date(lastFailure.at) > new Date(lastDeliveredAt ?? 0);
  const flip = () =>
    api('PATCH /v1/notifiers/{id}', { id, body: { enabled: !enabled } }).then(redraw);
  const remove = () =>
    confirm(`Delete ${name}?`, 'Notices that it has not delivered are dropped', 'Delete', () =>
      api('DELETE /v1/notifiers/{id}', { id }).then(redraw),
    );
  return {
    title: name,
    excerpt:
      lastFailure &&
      h(
        isFailing ? 'span.error' : 'span.muted',
        {},
        ['Last failed ', time(lastFailure.at), ': '],
        prose(lastFailure.message),
      ),
    detail: [
      TYPES[type],
      count(events.length, 'event'),
      lastDeliveredAt ? ['last delivered ', time(lastDeliveredAt)] : 'nothing delivered yet',
      waiting > 0 && `${waiting} waiting`,
    ],
    status: enabled ? isFailing && badge('failing') : badge('disabled', 'Off'),
    actions: [
      button('Test', () => test(notifier), 'quiet'),
      button(enabled ? 'Switch off' : 'Switch on', flip, 'quiet'),
      button('Edit', () => edit(notifier), 'quiet'),
      button('Delete', remove, 'quiet'),
    ],
  };
}

/** @param {Api.Notifier} notifier */
function test({ id, name }) {
  const send = async () => {
    const { error } = await api('POST /v1/notifiers/{id}/test', { id });
    return error ? notice('bad', prose(error.message)) : notice('good', 'It was delivered.');
  };
  dialog(`Test of ${name}`, later('Sending a test message…', send));
}

function create() {
  /** @param {Api.NewNotifier} body */
  const submit = async (body) => {
    const { name, secret } = await api('POST /v1/notifiers', { body });
    redraw();
    if (!secret) return toast('Saved. Press Test to see that it arrives.');
    showOnce(
      `The secret of ${name}`,
      copyNow('the signing secret'),
      snippet('Signing secret', secret),
    );
  };
  dialog(
    'New notifier',
    form({
      draft: 'notifier/new',
      start: { events: Object.keys(EVENTS) },
      buttons: [{ label: 'Create the notifier', submit }],
      fields: (f) => [
        f.text('name', 'Name', { required: true }),
        f.select('type', 'Kind', TYPES),
        f.secret('url', 'URL', {
          required: true,
          hint: 'For Slack, that of an incoming webhook. It is never shown again',
        }),
        f.when(
          'type',
          'webhook',
          f.secret('secret', 'Signing secret', { empty: OMIT, hint: 'Left empty, one is made' }),
        ),
        f.checklist('events', 'Tell it when', EVENTS),
      ],
    }),
  );
}

/** @param {Api.Notifier} stored */
function edit(stored) {
  const { id, name, type } = stored;
  /** @param {Api.NotifierPatch} body */
  const save = async (body) => {
    await api('PATCH /v1/notifiers/{id}', { id, body });
    redraw();
    toast('Saved.');
  };
  const kept = { empty: OMIT, hint: 'Left empty, it stays as it is' };
  const { element } = editor({
    stored,
    reload: () => api('GET /v1/notifiers/{id}', { id }),
    save,
    fields: (f) => [
      f.text('name', 'Name', { required: true }),
      f.secret('url', 'New URL', kept),
      type === 'webhook' && f.secret('secret', 'New signing secret', kept),
      f.checklist('events', 'Tell it when', EVENTS),
    ],
  });
  dialog(`Edit ${name}`, element);
}
