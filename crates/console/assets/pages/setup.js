// The first run: from nothing to a client that can call tools.

import { api, request } from '../api.js';
import { fill, h } from '../dom.js';
import { choices, fieldsOf, form } from '../form.js';
import { agentDirectory, nameOf } from '../names.js';
import { redraw, rename } from '../router.js';
import { count, header, link, muted, notice, prose } from '../ui.js';
import { GITHUB_WORKSPACES, repositoryFields } from './agent-form.js';
import { authorize } from './connections.js';
import { appCreation, appSummary } from './github-app.js';
import { issueKey } from './keys.js';

export async function setupPage({ id, query, session }) {
  const refusal = id === 'app' && (await finishApp(query));
  const [app, connections, agent] = await Promise.all([
    request('GET', '/app'),
    api.all('/github-connections'),
    api.find('/agents', ({ capabilities }) => capabilities.github),
  ]);
  const connection = connections.find(({ status }) => status === 'ready');
  const steps = [
    {
      title: 'Create the GitHub App',
      done: app.exists && appSummary(app, session),
      open: () => appCreation(session),
    },
    {
      title: 'Connect your repositories',
      done: connection && connectionSummary(connection),
      open: () => connectForm(connections[0]),
    },
    {
      title: 'Create an agent',
      done: agent && muted(link(`/agents/${agent.id}`, nameOf(agent)), ' is ready.'),
      open: () => agentForm(connection),
    },
    { title: 'Add it to your client', open: () => clientForm(agent, session) },
  ];
  const current = steps.findIndex(({ done }) => !done);
  const step = ({ title, done, open }, index) =>
    h(
      done ? 'li.done' : 'li',
      { 'aria-current': index === current && 'step' },
      h('div.stack', {}, h('h2', {}, title), index === current ? open() : done),
    );
  return [
    header('Set up', {
      lead: 'Four steps to an agent that works on GitHub without holding a credential.',
    }),
    refusal,
    h('ol.steps', {}, steps.map(step)),
  ];
}

/**
 * GitHub has sent the browser back. Returns what went wrong, if anything.
 * The code stays in the address while it may still work, so that a reload can finish the job.
 */
async function finishApp({ code = '', state = '' }) {
  try {
    await request('POST', '/app', { code, state });
    rename('/setup');
  } catch (error) {
    const isFinal = error.status === 400;
    // The frame offers to try again.
    if (!isFinal) throw error;
    rename('/setup');
    return notice('bad', prose(error.message));
  }
}

function connectionSummary({ id, account, access }) {
  const granted = count(access.repositories.length, 'repository', 'repositories');
  return muted(link(`/connections/${id}`, account.login), ` grants ${granted}.`);
}

/** An earlier attempt is continued, so that trying again leaves nothing behind. */
function connectForm(attempt) {
  const leaveBy = (kind) => async () => {
    const links = await authorize(
      attempt ? { connectionId: attempt.id } : { name: 'github' },
      '/setup',
    );
    location.assign(links[kind]);
  };
  return form(
    [
      muted('Install the App, and choose on GitHub which repositories it may reach.'),
      attempt && attempt.status !== 'pending' && notice('warn', prose(attempt.statusReason)),
    ],
    { label: 'Install on GitHub', submit: leaveBy('url') },
    { label: 'It is installed already', style: 'plain', submit: leaveBy('oauthUrl') },
  );
}

function agentForm(connection) {
  const f = fieldsOf({ name: 'coding-agent' });
  const submit = async (body) => {
    const github = { ...body.capabilities?.github, connectionId: connection.id };
    await api.post('/agents', { ...body, capabilities: { github } });
    redraw();
  };
  const content = [
    muted('It reads freely, and asks you before each write. You can change that later.'),
    f.text('name', 'Name', { required: true }),
    repositoryFields(f, connection),
    f.select('workspace.type', 'Files and shell', GITHUB_WORKSPACES),
  ];
  return form(content, { label: 'Create the agent', submit });
}

function clientForm(suggested, session) {
  const region = h('div.stack');
  const submit = async ({ agentId }) => {
    const issued = await issueKey({ role: 'agent', agentId, name: 'MCP client' }, session);
    const next = muted(
      'Then ask your client to comment on an issue. The write waits for you in ',
      link('/approvals', 'Approvals'),
      '.',
    );
    fill(region, issued, next).querySelector('button').focus();
  };
  const content = [
    muted("Claude Code, Cursor and Codex each need the gateway's address and a key of the agent."),
    fieldsOf({ agentId: suggested.id }).select('agentId', 'Agent', choices([suggested]), {
      more: agentDirectory().then(choices),
    }),
  ];
  return fill(region, form(content, { label: 'Create a key', submit }));
}
