// The first run: from nothing to a client that can call tools.

import { ApiError, allOf, api, firstOf } from '../api.js';
import { h } from '../dom.js';
import { choices } from '../form/fields.js';
import { form } from '../form/form.js';
import { explain } from '../messages.js';
import { agentDirectory, nameOf } from '../names.js';
import { redraw, rename } from '../router.js';
import { count, header, link, muted, notice } from '../ui.js';
import { GITHUB_WORKSPACES, REPOSITORY_MODES, repositoryField } from './agent-form.js';
import { connectForm, outcomeOfTrip } from './authorize.js';
import { appCreation, appSummary } from './github-app.js';
import { issueKey } from './keys.js';

/** @param {Visit} visit */
export async function setupPage({ id, query, session }) {
  const outcome = await (id === 'app' ? finishApp(query) : outcomeOfTrip(session));
  const [app, connections, agent] = await Promise.all([
    api('GET /app'),
    allOf('GET /v1/github-connections'),
    firstOf('GET /v1/agents', ({ capabilities }) => capabilities.github),
  ]);
  const connection =
    connections.find((each) => each.supportsRepositoryTools) ??
    connections.find(({ status }) => status === 'ready');
  const steps = [
    {
      title: 'Create the GitHub App',
      done: app.exists && appSummary(app, session),
      open: () => appCreation(session),
    },
    {
      title: 'Connect your repositories',
      done: connection && connectionSummary(connection),
      open: () =>
        connectForm(session, { connection: connections[0], name: 'github', returnTo: '/setup' }),
    },
    {
      title: 'Create an agent',
      done:
        agent &&
        muted(
          link(`/agents/${agent.id}`, nameOf(agent)),
          agent.enabled ? ' is enabled.' : ' is disabled.',
        ),
      open: () => connection && agentForm(connection),
    },
    { title: 'Add it to your client', open: () => agent && clientForm(agent, session) },
  ];
  const current = steps.findIndex(({ done }) => !done);
  const items = steps.map(({ title, done, open }, index) =>
    h(
      done ? 'li.done' : 'li',
      { 'aria-current': index === current && 'step' },
      h('div.stack', {}, h('h2', {}, title), index === current ? open() : done),
    ),
  );
  return [
    header('Set up', {
      lead: 'Four steps to an agent that works on GitHub without holding a credential.',
    }),
    outcome,
    h('ol.steps', {}, items),
  ];
}

/**
 * GitHub has sent the browser back. Returns what went wrong, if anything.
 * The code stays in the address while it may still work, so that a reload can finish the job.
 * @param {Visit['query']} query
 */
async function finishApp({ code = '', state = '' }) {
  let refusal;
  try {
    await api('POST /app', { body: { code, state } });
  } catch (error) {
    // The frame offers to try again.
    if (!(error instanceof ApiError && error.status === 400)) throw error;
    refusal = notice('bad', explain(error));
  }
  rename('/setup');
  return refusal;
}

/** @param {Api.GithubConnection} connection */
function connectionSummary({ id, name, account, access, enabled }) {
  const granted = count(access.repositories.length, 'repository', 'repositories');
  const state = enabled ? ` grants ${granted}.` : ' is switched off, so agents cannot use it.';
  return muted(link(`/connections/${id}`, account?.login ?? name), state);
}

/**
 * No role gives an agent by itself, so the first admin's `novo login` would otherwise offer none.
 * @param {Api.Agent} agent
 */
async function giveToOnlyPerson(agent) {
  const [person, ...others] = await allOf('GET /v1/people');
  if (!person || others.length) return;
  const body = { agentIds: [...person.agentIds, agent.id] };
  await api('PATCH /v1/people/{id}', { id: person.id, body });
}

/** @param {Api.GithubConnection} connection */
function agentForm(connection) {
  /** @param {Api.AgentConfigInput} body */
  const submit = (body) => api('POST /v1/agents', { body }).then(giveToOnlyPerson).then(redraw);
  return form({
    draft: 'agent/first',
    start: { name: 'coding-agent' },
    buttons: [{ label: 'Create the agent', submit }],
    fields: (f) => [
      muted('It reads freely, and asks you before each write. You can change that later.'),
      f.text('name', 'Name', { required: true }),
      f.fixed('capabilities.github.connectionId', connection.id),
      f.select('ui.repositories', 'Repositories', REPOSITORY_MODES),
      repositoryField(f, connection),
      f.select('workspace.type', 'Files and shell', GITHUB_WORKSPACES),
    ],
  });
}

/**
 * @param {Api.Agent} suggested
 * @param {Api.Session} session
 */
function clientForm(suggested, session) {
  /** @param {Pick<Api.NewKey, 'agentId'>} body */
  const submit = (body) => issueKey({ ...body, role: 'agent', name: 'MCP client' }, session);
  return form({
    draft: 'key/first',
    start: { agentId: suggested.id },
    buttons: [{ label: 'Create a key', submit }],
    fields: (f) => [
      muted(
        "Your client needs the gateway's address and a key of the agent. Once it has them, ask it to comment on an issue. Writes that need your consent wait in ",
        link('/approvals', 'Approvals'),
        '.',
      ),
      f.select('agentId', 'Agent', choices([suggested]), { more: agentDirectory().then(choices) }),
    ],
  });
}
