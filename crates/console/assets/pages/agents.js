import { api } from '../api.js';
import { h } from '../dom.js';
import { confirm, form } from '../form.js';
import { feed } from '../live.js';
import { forgetNames, nameOf } from '../names.js';
import { go, redraw } from '../router.js';
import { badge, button, code, count, header, link, toast } from '../ui.js';
import { KINDS } from './adapter-kinds.js';
import { agentFields } from './agent-form.js';
import { toolPreview } from './agent-tools.js';
import { newKey } from './keys.js';

const APPROVALS = { always: 'asks before each write', once: 'asks once', never: 'never asks' };

export async function agentsPage(context) {
  const { writesPaused } = context.session.organization;
  const describe = (agent) => {
    const { github, toolServers, http } = agent.capabilities;
    const adapters = toolServers.length + http.length;
    return {
      title: nameOf(agent),
      path: `/agents/${agent.id}`,
      detail: [
        github ? (github.repositories?.join(', ') ?? 'All granted repositories') : 'No GitHub',
        github && APPROVALS[github.approval ?? 'always'],
        adapters > 0 && count(adapters, 'adapter'),
      ],
      status: badge(agent.enabled ? 'active' : 'disabled'),
    };
  };
  const pause = () => api.patch('/organization', { writesPaused: !writesPaused }).then(redraw);
  return [
    header('Agents', {
      lead: 'An agent is a set of tools, and the rules for using them.',
      actions: [
        button(writesPaused ? 'Resume writes' : 'Pause all writes', pause),
        button('New agent', () => go('/agents/new'), 'primary'),
      ],
    }),
    await feed(context, '/agents', describe, 'There are no agents yet.'),
  ];
}

export async function agentPage({ id, session }) {
  const paths = ['github-connections', ...KINDS.map(({ path }) => path)];
  const isNew = id === 'new';
  const [saved, ...lists] = await Promise.all([
    !isNew && api.get(`/agents/${id}`),
    ...paths.map(async (path) => [path, await api.all(`/${path}`)]),
  ]);
  const resources = Object.fromEntries(lists);
  const agent = saved || draft(resources);
  const submit = async (body) => {
    if (isNew) go(`/agents/${(await api.post('/agents', body)).id}`);
    else
      await api
        .patch(`/agents/${id}`, { ...body, configVersion: agent.configVersion })
        .then(forgetNames)
        .then(redraw);
    toast('Saved');
  };
  const editor = form(agentFields(agent, resources), {
    label: isNew ? 'Create the agent' : 'Save',
    submit,
  });
  const remove = () =>
    confirm(
      'Delete this agent?',
      'Its keys are revoked. Its runs and audit trail stay readable',
      'Delete',
      () => api.delete(`/agents/${id}`).then(() => go('/agents')),
    );
  return [
    header(isNew ? 'New agent' : nameOf(agent), {
      parent: ['/agents', 'Agents'],
      lead: !isNew && [code(id), ' · ', link(`/runs?agentId=${id}`, 'Runs')],
      actions: !isNew && [
        button('Add to a client', () => newKey([agent], session, id)),
        button('Delete', remove, 'danger'),
      ],
    }),
    h('div.split', {}, editor, toolPreview(editor)),
  ];
}

function draft(resources) {
  const connection = resources['github-connections'].find(({ status }) => status === 'ready');
  return {
    enabled: true,
    workspace: { type: 'managed' },
    capabilities: { github: { connectionId: connection?.id } },
  };
}
