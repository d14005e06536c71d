import { button, toast } from '../action.js';
import { allOf, api } from '../api.js';
import { confirm } from '../dialog.js';
import { h } from '../dom.js';
import { editor } from '../form/editor.js';
import { form } from '../form/form.js';
import { feed } from '../live.js';
import { forgetNames, nameOf } from '../names.js';
import { go, goAfter, redraw } from '../router.js';
import { swap } from '../steady.js';
import { badge, code, count, header, link } from '../ui.js';
import { allAdapters } from './adapter-kinds.js';
import { agentFields, startOf } from './agent-form.js';
import { toolPreview } from './agent-tools.js';
import { newKey } from './keys.js';

/** @import { Resources } from './agent-form.js' */

/** @type {[string, string]} */
const PARENT = ['/agents', 'Agents'];

/** @param {Visit} visit */
export async function agentsPage(visit) {
  const { writesPaused } = visit.session.organization;
  const hooks = await allOf('GET /v1/tool-approval-hooks');
  const disabledHooks = hooks.filter(({ enabled }) => !enabled).map(({ id }) => id);
  const pause = () =>
    api('PATCH /v1/organization', { body: { writesPaused: !writesPaused } }).then(redraw);
  return [
    header('Agents', {
      lead: 'An agent is a set of tools, and the rules for using them.',
      actions: [
        button(writesPaused ? 'Resume writes' : 'Pause all writes', pause),
        button('New agent', () => go('/agents/new'), 'primary'),
      ],
    }),
    await feed(visit, 'GET /v1/agents', {
      describe: (agent) => describe(agent, disabledHooks),
      empty: 'There are no agents yet.',
    }),
  ];
}

/**
 * @param {Api.Agent} agent
 * @param {string[]} disabledHooks
 * @returns {Row}
 */
function describe(agent, disabledHooks) {
  const { id, enabled, capabilities } = agent;
  const { github } = capabilities;
  const adapters = capabilities.toolServers.length + capabilities.http.length;
  const isHookOff = disabledHooks.includes(agent.approvals?.hookId ?? '');
  const flip = () => api('PATCH /v1/agents/{id}', { id, body: { enabled: !enabled } }).then(redraw);
  return {
    title: nameOf(agent),
    path: `/agents/${id}`,
    detail: [
      github ? (github.repositories?.join(', ') ?? 'All granted repositories') : 'No GitHub',
      adapters > 0 && count(adapters, 'adapter'),
      oversightOf(isHookOff ? { ...agent, approvals: null } : agent),
      isHookOff && 'its hook is disabled',
    ],
    status: badge(enabled ? 'enabled' : 'disabled'),
    actions: button(enabled ? 'Disable' : 'Enable', flip, 'quiet'),
  };
}

/** @param {Api.Agent} agent */
function oversightOf(agent) {
  const [rules, otherwise] = [agent.rules.length, modesOf(agent)];
  if (!rules) return otherwise;
  return [`follows ${count(rules, 'rule')}`, otherwise && `, and otherwise ${otherwise}`];
}

/**
 * How the writes that no rule matches are approved. The words are those of the laxest way.
 * @param {Api.Agent} agent
 */
function modesOf(agent) {
  const { github, toolServers, http } = agent.capabilities;
  const modes = [github ?? [], toolServers, http]
    .flat()
    .map(({ approval }) => approval ?? 'always');
  if (!modes.length) return null;
  if (modes.every((mode) => mode === 'never')) return 'writes without asking';
  if (modes.includes('never') || github?.gatedTools) return 'some writes pass without asking';
  const whom = agent.approvals?.hookId ? 'asks a hook' : 'asks';
  return modes.includes('once') ? `${whom} once for a tool and run` : `${whom} before each write`;
}

/** @param {Visit} visit */
export async function agentPage({ id, session }) {
  const [agent, connections, adapters, people] = await Promise.all([
    id !== 'new' && api('GET /v1/agents/{id}', { id }),
    allOf('GET /v1/github-connections'),
    allAdapters(),
    allOf('GET /v1/people'),
  ]);
  const resources = { connections, adapters, people };
  /** @param {HTMLElement} fields */
  const withPreview = (fields) => h('div.split', {}, fields, toolPreview(fields, adapters));
  if (!agent) return [header('New agent', { parent: PARENT }), withPreview(creation(resources))];

  const heading = h('div', {}, headingOf(agent, session));
  /** @param {Api.Agent} now */
  const onReload = (now) => swap(heading, headingOf(now, session));
  return [heading, withPreview(editorOf(agent, resources, onReload))];
}

/**
 * @param {Api.Agent} agent
 * @param {Visit['session']} session
 */
function headingOf(agent, session) {
  const { id } = agent;
  const remove = () =>
    confirm(
      `Delete ${nameOf(agent)}?`,
      'Its keys are revoked and its runs are cancelled. They and its audit trail stay readable',
      'Delete',
      () => goAfter(api('DELETE /v1/agents/{id}', { id }), () => '/agents'),
    );
  return header(nameOf(agent), {
    parent: PARENT,
    lead: [
      !agent.enabled && [badge('disabled'), ' '],
      code(id),
      ' · ',
      link(`/runs?agentId=${id}`, 'Runs'),
    ],
    actions: [
      button('Add to a client', () => newKey([agent], session, id)),
      button('Delete', remove, 'danger'),
    ],
  });
}

/** @param {Resources} resources */
function creation(resources) {
  const connection = resources.connections.find((each) => each.supportsRepositoryTools);
  /** @type {Api.AgentConfigInput} */
  const suggested = {
    workspace: { type: 'managed' },
    capabilities: { github: connection && { connectionId: connection.id } },
  };
  /** @param {Api.AgentConfigInput} body */
  const submit = async (body) => {
    const agent = await goAfter(api('POST /v1/agents', { body }), ({ id }) => `/agents/${id}`);
    toast(`The agent is created: ${nameOf(agent)}.`);
  };
  return form({
    draft: 'agent/new',
    start: startOf(suggested),
    buttons: [{ label: 'Create the agent', submit }],
    fields: (f) => agentFields(f, suggested, resources),
  });
}

/**
 * @param {Api.Agent} stored
 * @param {Resources} resources
 * @param {(agent: Api.Agent) => void} onReload
 */
function editorOf(stored, resources, onReload) {
  const { id } = stored;
  /** @param {Api.AgentConfigInput} body */
  const save = async (body) => {
    await api('PATCH /v1/agents/{id}', { id, body });
    forgetNames();
    redraw();
    toast('Saved.');
  };
  return editor({
    stored,
    reload: () => api('GET /v1/agents/{id}', { id }),
    onReload,
    save,
    startOf,
    apart: ['capabilities'],
    fields: (f, agent) => agentFields(f, agent, resources),
  }).element;
}
