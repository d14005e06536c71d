import { button } from '../action.js';
import { api, hasCode } from '../api.js';
import { confirm, dialog } from '../dialog.js';
import { form } from '../form/form.js';
import { feed, live } from '../live.js';
import { askerOf, nameOf, nameOfId, shortId } from '../names.js';
import { redraw } from '../router.js';
import { badge, card, code, facts, header, link, notice, time } from '../ui.js';
import { timeline } from './timeline.js';

/** @param {Visit} visit */
export async function runsPage(visit) {
  return [
    header('Runs', {
      lead: visit.session.isAdmin
        ? "Each stretch of an agent's work, call by call."
        : 'What agents have done for you, call by call.',
    }),
    await feed(visit, 'GET /v1/runs', {
      empty: 'There are no runs yet. One starts when a client connects.',
      idsOf: (run) => [run.agentId],
      describe: (run, name) => ({
        title: name(run.agentId),
        path: `/runs/${run.id}`,
        detail: [code(shortId(run.id)), askerOf(run)],
        status: badge(run.status),
        at: run.createdAt,
      }),
    }),
  ];
}

/** @param {Visit} visit */
export function runPage({ id, session, signal }) {
  /** @param {Api.Run} run */
  const summary = async (run) => {
    const agentName = await nameOfId(run.agentId);
    return [
      header(`Run of ${agentName}`, {
        parent: ['/runs', 'Runs'],
        actions:
          run.status === 'running' &&
          button(
            'Cancel the run',
            () => (run.personId ? cancelPersons(run) : cancel(run, session)),
            'danger',
          ),
      }),
      card(
        null,
        facts({
          Status: badge(run.status),
          Agent: session.isAdmin ? link(`/agents/${run.agentId}`, agentName) : agentName,
          'Asked by': run.personId && link(`/runs?personId=${run.personId}`, run.personName),
          'On behalf of': run.onBehalfOf && `${run.onBehalfOf}, says its key`,
          Started: time(run.createdAt),
          'Last active': time(run.lastActiveAt),
          Thread: link(`/runs?threadId=${run.threadId}`, shortId(run.threadId)),
          ID: code(id),
        }),
      ),
    ];
  };
  return Promise.all([
    live(signal, () => api('GET /v1/runs/{id}', { id }), summary),
    timeline(id, signal, session.isAdmin),
  ]);
}

/** @param {Api.Run} run */
const cancelPersons = ({ id }) =>
  confirm(
    'Cancel this run?',
    'It ends at once, with its open approvals. Its client can start another until its token is revoked under Tokens',
    'Cancel the run',
    () => api('POST /v1/runs/{id}/cancel', { id }).then(redraw),
  );

/**
 * Cancelling stops no agent that holds a key, so the question offers to disable that too.
 * @param {Api.Run} run
 * @param {Api.Session} session
 */
async function cancel({ id, keyId }, session) {
  const key = await api('GET /v1/keys/{id}', { id: keyId });
  const canReopen = key.enabled && !key.revokedAt;
  /** @param {{ disablesKey?: boolean }} choices */
  const submit = async ({ disablesKey }) => {
    // The key goes first, or it could open a run in between.
    if (disablesKey) await api('PATCH /v1/keys/{id}', { id: keyId, body: { enabled: false } });
    await api('POST /v1/runs/{id}/cancel', { id }).catch((/** @type {unknown} */ error) => {
      if (!(disablesKey && hasCode(error, 'run_ended'))) throw error;
    });
    redraw();
  };
  dialog(
    'Cancel this run?',
    form({
      draft: null,
      buttons: [{ label: 'Cancel the run', style: 'danger', submit }],
      fields: (f) => [
        notice(
          'warn',
          'This run ends at once.',
          canReopen &&
            ` Whoever holds the key “${nameOf(key)}” can open a new one, and an agent does so by itself.`,
        ),
        canReopen &&
          keyId !== session.key?.id &&
          f.check('disablesKey', `Also disable the key “${nameOf(key)}”`, {
            hint: 'That stops its other runs too. You can enable it again under Keys',
          }),
      ],
    }),
  );
}
