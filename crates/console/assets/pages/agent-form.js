// The fields of an agent.

import { OMIT, advanced, choices, pair } from '../form/fields.js';
import { badge, card, notice, prose } from '../ui.js';
import { ruleFields } from './agent-rules.js';

/**
 * @typedef {import('../form/fields.js').Fields<Api.AgentConfigInput>} AgentFields
 * @typedef {object} Resources What an agent can be given.
 * @property {Api.GithubConnection[]} connections
 * @property {import('./adapter-kinds.js').Adapter[]} adapters
 * @property {Api.Person[]} people
 */

const GITHUB = 'capabilities.github';
const GIT = 'capabilities.github.git';
/** The gateway's default. It is shown, so that a path that is typed adds to it. */
const PROTECTED_BY_DEFAULT = ['.github/workflows/**'];
const APPROVAL_MODES = {
  always: 'Ask before each write',
  once: 'Ask once for each tool and run',
  never: 'Never ask',
};
const UNLESS_RULED = { hint: 'For the calls that no rule matches' };
export const GITHUB_WORKSPACES = {
  local: 'Its own, on the machine where it runs',
  managed: 'A sandbox on the gateway',
};
const ONE_TOOL_A_LINE = 'One tool name on each line';

/**
 * What the fields show at first. Under `ui` are the choices that the API expresses by a shape.
 * @param {Api.AgentConfigInput} agent
 */
export function startOf(agent) {
  const github = agent.capabilities?.github;
  const git = { protectedPaths: PROTECTED_BY_DEFAULT, ...github?.git };
  const checks = git.merge?.requiredChecks;
  const named = Array.isArray(checks) ? checks : undefined;
  const network = agent.workspace?.type === 'managed' ? agent.workspace.network : undefined;
  return {
    ...agent,
    capabilities: {
      ...agent.capabilities,
      github: { ...github, git: { ...git, merge: { ...git.merge, requiredChecks: named } } },
    },
    ui: {
      repositories: github?.repositories?.some(isPattern)
        ? 'patterns'
        : ((github?.repositories && 'some') ?? 'all'),
      tools: (github?.allowedTools && 'only') ?? (github?.blockedTools && 'except') ?? 'all',
      checks: named ? 'named' : 'all',
      network: typeof network === 'boolean' ? (network ? 'public' : 'none') : network && 'listed',
    },
  };
}

/**
 * @param {AgentFields} f
 * @param {Api.AgentConfigInput & { id?: string }} agent
 * @param {Resources} resources
 */
export function agentFields(f, agent, { connections, adapters, people }) {
  /** @type {Offered} */
  const offered = (kind) => choices(adapters.filter(({ object }) => object === kind));
  return [
    card(
      null,
      f.text('name', 'Name'),
      f.area('context', 'Instructions', {
        empty: '',
        hint: "Each run starts with these, then the repository's own",
      }),
      f.check('enabled', 'Enabled', { byDefault: true }),
    ),
    card('GitHub', githubFields(f, connections, agent.capabilities?.github?.repositories ?? [])),
    card(null, ruleFields(f, agent.id)),
    card('Who may approve', approverFields(f, people, agent.approvers?.people)),
    card('Workspace', workspaceFields(f, offered)),
    card('Adapters', adapterFields(f, offered)),
    card(null, advanced('Skills and limits', skillFields(f), limitFields(f))),
  ];
}

/** @typedef {(kind: Resources['adapters'][number]['object']) => Record<string, string>} Offered */

/**
 * @param {AgentFields} f
 * @param {Api.Person[]} people
 * @param {string[]} named A deleted person stays among them, since an empty list lets more people in.
 */
function approverFields(f, people, named = []) {
  const deleted = Object.fromEntries(named.map((id) => [id, 'Someone who has been deleted']));
  const offered = { ...deleted, ...choices(people) };
  const ownWork = {
    if_approver: 'Only if they may approve that of others',
    always: 'Yes, members too',
    never: 'No, and no key may either',
  };
  return [
    f.checklist('approvers.people', 'Only these people', offered, {
      hint: 'With no person or group named, every approver and admin may, and their keys',
    }),
    f.lines('approvers.groups', 'And these groups', {
      empty: [],
      hint: 'One on each line, as your sign-in provider spells it',
    }),
    f.select('approvers.selfApproval', 'May people approve what they asked for', ownWork),
    f.check('approvers.secondPersonForMerges', 'A merge needs a second person'),
  ];
}

export const REPOSITORY_MODES = {
  all: 'All that the connection grants',
  some: 'Only some',
  patterns: 'By pattern',
};

/** @param {string} repository */
export const isPattern = (repository) => repository.includes('*');

/**
 * @param {AgentFields} f
 * @param {Api.GithubConnection} connection
 * @param {string[]} chosen
 */
export function repositoryField(f, { id, access }, chosen = []) {
  const granted = new Set(access.repositories.map((name) => name.toLowerCase()));
  /** @type {(name: string) => [string, Child]} */
  const choice = (name) => [
    name,
    [
      name,
      !granted.has(name.toLowerCase()) && !isPattern(name) && badge('pending', 'Not in the grant'),
    ],
  ];
  const offered = Object.fromEntries([...chosen, ...access.repositories].map(choice));
  const path = `${GITHUB}.repositories`;
  const hint =
    'One name or pattern on each line, such as `acme/web-*`. A pattern also covers repositories ' +
    'that are granted later';
  return [
    f.when('ui.repositories', 'some', f.checklist(path, 'Its repositories', offered, { key: id })),
    f.when(
      'ui.repositories',
      'patterns',
      f.lines(path, 'Names and patterns', { key: `${id}/patterns`, empty: [], hint }),
    ),
  ];
}

/**
 * @param {AgentFields} f
 * @param {Api.GithubConnection[]} connections
 * @param {string[]} repositories
 */
function githubFields(f, connections, repositories) {
  return [
    f.fixed(GITHUB, null),
    f.select(
      `${GITHUB}.connectionId`,
      'Connection',
      { '': 'None', ...choices(connections) },
      {
        hint: !connections.length && 'There is none yet. Make one under Connections',
      },
    ),
    f.when(
      `${GITHUB}.connectionId`,
      Boolean,
      connections.map(
        ({ id, statusReason }) =>
          statusReason && f.when(`${GITHUB}.connectionId`, id, notice('warn', prose(statusReason))),
      ),
      f.select('ui.repositories', 'Repositories', REPOSITORY_MODES),
      connections.map((each) =>
        f.when(`${GITHUB}.connectionId`, each.id, repositoryField(f, each, repositories)),
      ),
      f.select(`${GITHUB}.approval`, 'Approval', APPROVAL_MODES, UNLESS_RULED),
      f.select('ui.tools', 'Tools', { all: 'All', only: 'Only some', except: 'All but some' }),
      f.when(
        'ui.tools',
        'only',
        f.lines(`${GITHUB}.allowedTools`, 'Allowed tools', { empty: [], hint: ONE_TOOL_A_LINE }),
      ),
      f.when(
        'ui.tools',
        'except',
        f.lines(`${GITHUB}.blockedTools`, 'Blocked tools', { hint: ONE_TOOL_A_LINE }),
      ),
      extendedToolsFields(f),
      advanced(
        'Branches, paths and merging',
        f.when(
          `${GITHUB}.approval`,
          (mode) => mode !== 'never',
          f.lines(`${GITHUB}.gatedTools`, 'Ask only for these tools', {
            hint: 'Unless a rule matches, every other write then passes unasked. Left empty, it asks for all',
          }),
        ),
        gitFields(f),
      ),
    ),
  ];
}

/**
 * Until a choice is stored, the box starts ticked for a local agent and empty for any other.
 * @param {AgentFields} f
 */
function extendedToolsFields(f) {
  return [true, false].map((isLocal) =>
    f.when(
      'workspace.type',
      (type) => (type === 'local') === isLocal,
      f.check(`${GITHUB}.extendedTools`, 'Add the extended tools', {
        byDefault: isLocal,
        key: String(isLocal),
      }),
    ),
  );
}

/** @param {AgentFields} f */
function gitFields(f) {
  const checks = { all: 'All that are reported, and at least one', named: 'Those that I name' };
  return [
    f.text(`${GIT}.branchPrefix`, 'Branch prefix', { empty: OMIT, placeholder: 'novo/' }),
    f.lines(`${GIT}.baseBranches`, 'Base branches', {
      empty: [],
      hint: "Only these. Left empty, the repository's default branch",
    }),
    f.lines(`${GIT}.protectedPaths`, 'Protected paths', {
      empty: [],
      hint: 'Patterns as in `.gitignore`, one on each line. Left empty, nothing is protected',
    }),
    f.select('ui.checks', 'Checks that a merge needs', checks),
    f.when(
      'ui.checks',
      'named',
      f.lines(`${GIT}.merge.requiredChecks`, 'Required checks', {
        empty: [],
        hint: 'Left empty, a merge needs none',
      }),
    ),
    f.checklist(
      `${GIT}.merge.methods`,
      'Ways to merge',
      { merge: 'Merge commit', squash: 'Squash', rebase: 'Rebase' },
      { empty: OMIT, hint: 'With none ticked, all are allowed' },
    ),
    f.check(`${GIT}.merge.allowUnowned`, 'May merge branches that others pushed'),
  ];
}

/**
 * @param {AgentFields} f
 * @param {Offered} offered
 */
function workspaceFields(f, offered) {
  const networks = {
    '': "The operator's list of hosts",
    listed: 'Hosts that I name',
    public: 'Every public address',
    none: 'None',
  };
  return [
    f.fixed('workspace', null),
    f.select(
      'workspace.type',
      'Files and shell',
      { '': 'None', ...GITHUB_WORKSPACES, remote: 'An environment of yours' },
      { hint: 'GitHub needs its own or the sandbox. With its own, it uses `git` and `gh`' },
    ),
    f.when(
      'workspace.type',
      'managed',
      pair(
        f.check('workspace.filesystem', 'File tools', { byDefault: true }),
        f.check('workspace.shell', 'Shell', { byDefault: true }),
      ),
      f.select('ui.network', 'Network', networks),
      f.when(
        'ui.network',
        'listed',
        f.lines('workspace.network.allow', 'Hosts', {
          empty: [],
          placeholder: 'registry.example.com',
          hint: "In place of the operator's list. `@npm`, `@pypi`, `@cargo` and others stand for a package manager's hosts",
        }),
      ),
      f.when('ui.network', 'public', f.fixed('workspace.network', true)),
      f.when('ui.network', 'none', f.fixed('workspace.network', false)),
      f.area('workspace.setupCommand', 'Set-up command', {
        placeholder: 'npm ci',
        hint: 'Runs once in each new checkout',
      }),
      f.checklist('workspace.secretContextIds', 'Secret contexts', offered('secret_context')),
    ),
    f.when(
      'workspace.type',
      'remote',
      f.select(
        'workspace.environmentId',
        'Environment',
        offered('environment'),
        oneOf(offered('environment')),
      ),
    ),
  ];
}

/**
 * The options of a field that must name an adapter.
 * @param {Record<string, string>} adapters
 */
const oneOf = (adapters) => ({
  required: true,
  hint:
    !Object.keys(adapters).length &&
    'Register one under Adapters first. This form keeps your edits',
});

/**
 * @param {AgentFields} f
 * @param {Offered} offered
 */
function adapterFields(f, offered) {
  const [servers, apis] = [offered('tool_server'), offered('http_connection')];
  return [
    f.list(
      'capabilities.toolServers',
      'Tool servers',
      'Attach a tool server',
      (row) =>
        pair(
          row.select('toolServerId', 'Tool server', servers, oneOf(servers)),
          row.select('approval', 'Approval', APPROVAL_MODES, UNLESS_RULED),
        ),
      { identifiedBy: 'toolServerId' },
    ),
    f.list(
      'capabilities.http',
      'HTTP connections',
      'Attach an HTTP connection',
      (row) =>
        pair(
          row.select('connectionId', 'HTTP connection', apis, oneOf(apis)),
          row.select('approval', 'Approval', APPROVAL_MODES, UNLESS_RULED),
        ),
      { identifiedBy: 'connectionId' },
    ),
    f.fixed('approvals', null),
    f.select('approvals.hookId', 'Who decides approvals', {
      '': 'A person',
      ...offered('tool_approval_hook'),
    }),
    f.fixed('artifacts', null),
    f.select('artifacts.resultHandlerId', 'Result handler', {
      '': 'None',
      ...offered('result_handler'),
    }),
    f.when(
      'artifacts.resultHandlerId',
      Boolean,
      pair(
        f.check('artifacts.export', 'Export artifacts', { byDefault: true }),
        f.check('artifacts.overflow', 'Archive oversized results', { byDefault: true }),
      ),
    ),
  ];
}

/** @param {AgentFields} f */
function skillFields(f) {
  return f.list(
    'skills',
    'Skills',
    'Add a skill',
    (row) => [
      pair(
        row.text('name', 'Skill', { required: true }),
        row.text('description', 'When to load it', { required: true }),
      ),
      row.area('instructions', 'What it says', { required: true }),
    ],
    { identifiedBy: 'name' },
  );
}

/** @param {AgentFields} f */
function limitFields(f) {
  /** @type {(name: keyof Api.Limits, label: string) => Child} */
  const limit = (name, label) => f.number(`limits.${name}`, label, { placeholder: 'No limit' });
  return [
    pair(limit('callsPerRun', 'Calls in a run'), limit('callsPerDay', 'Calls in a day')),
    pair(limit('writesPerRun', 'Writes in a run'), limit('writesPerDay', 'Writes in a day')),
    f.text('band', 'Band', { hint: 'Handed to your model loop with each run' }),
  ];
}
