// The fields of an agent.

import { OMIT, advanced, choices, fieldsOf, fixed, pair, when } from '../form.js';
import { card } from '../ui.js';

const GITHUB = 'capabilities.github';
const APPROVAL_MODES = {
  always: 'Ask before each write',
  once: 'Ask once for each tool and run',
  never: 'Never ask',
};
export const GITHUB_WORKSPACES = {
  local: 'Its own, on the machine where it runs',
  managed: 'A sandbox on the gateway',
};
const ONE_TOOL_A_LINE = 'One tool name on each line';

/** `resources` holds the organization's connections and adapters, under their API paths. */
export function agentFields(agent, resources) {
  const initial = structuredClone({ ...agent, ui: modesOf(agent) });
  initial.artifacts ??= { export: true, overflow: true };
  initial.workspace = { filesystem: true, shell: true, ...agent.workspace };
  if (initial.ui.checks === 'all') delete initial.capabilities.github?.git?.merge.requiredChecks;
  const f = fieldsOf(initial);
  return [
    card(
      null,
      f.text('name', 'Name'),
      f.area('context', 'Instructions', {
        empty: '',
        hint: "Each run starts with these, then the repository's own",
      }),
      f.check('enabled', 'Enabled'),
    ),
    card('GitHub', githubFields(f, resources['github-connections'], agent.capabilities.github)),
    card('Workspace', workspaceFields(f, resources)),
    card('Adapters', adapterFields(f, resources)),
    card(null, advanced('Skills and limits', skillFields(f), limitFields(f))),
  ];
}

/** The choices that the API expresses by a field's shape. */
function modesOf({ workspace, capabilities: { github } }) {
  const network = workspace?.network;
  return {
    repositories: github?.repositories ? 'some' : 'all',
    tools: (github?.allowedTools && 'only') || (github?.blockedTools && 'except') || 'all',
    checks: Array.isArray(github?.git?.merge.requiredChecks) ? 'named' : 'all',
    network: network?.allow ? 'listed' : { true: 'public', false: 'none' }[network],
  };
}

export function repositoryFields(f, connection) {
  const granted = Object.fromEntries(connection.access.repositories.map((name) => [name, name]));
  return [
    f.select('ui.repositories', 'Repositories', {
      all: 'All that the connection grants',
      some: 'Only some',
    }),
    when(
      ({ ui }) => ui?.repositories === 'some',
      f.checklist(`${GITHUB}.repositories`, 'Its repositories', granted),
    ),
  ];
}

function githubFields(f, connections, stored) {
  const github = (values) => values.capabilities.github;
  return [
    fixed(GITHUB, null),
    f.select(`${GITHUB}.connectionId`, 'Connection', { '': 'None', ...choices(connections) }),
    connections.map((each) =>
      when((values) => github(values)?.connectionId === each.id, repositoryFields(f, each)),
    ),
    when(
      (values) => github(values)?.connectionId,
      f.select(`${GITHUB}.approval`, 'Approval', APPROVAL_MODES),
      f.select('ui.tools', 'Tools', { all: 'All', only: 'Only some', except: 'All but some' }),
      when(
        ({ ui }) => ui.tools === 'only',
        f.lines(`${GITHUB}.allowedTools`, 'Allowed tools', { empty: [], hint: ONE_TOOL_A_LINE }),
      ),
      when(
        ({ ui }) => ui.tools === 'except',
        f.lines(`${GITHUB}.blockedTools`, 'Blocked tools', { hint: ONE_TOOL_A_LINE }),
      ),
      extendedToolsField(stored?.extendedTools),
      advanced(
        'Branches, paths and merging',
        when(
          (values) => github(values)?.approval !== 'never',
          f.lines(`${GITHUB}.gatedTools`, 'Ask only for these tools', {
            hint: 'Left empty, every write asks',
          }),
        ),
        gitFields(f, stored?.git),
      ),
    ),
  ];
}

/** Until a choice is stored, the box starts ticked for a local agent and empty for any other. */
function extendedToolsField(stored) {
  const box = (extendedTools) =>
    fieldsOf({ capabilities: { github: { extendedTools } } }).check(
      `${GITHUB}.extendedTools`,
      'Add the extended tools',
    );
  if (stored !== undefined) return box(stored);
  return [true, false].map((isLocal) =>
    when(({ workspace }) => (workspace?.type === 'local') === isLocal, box(isLocal)),
  );
}

function gitFields(f, storedRules) {
  const git = `${GITHUB}.git`;
  // Stored rules show the default paths, so there an empty field means what it looks like.
  const paths = storedRules
    ? { empty: [], hint: 'Patterns as in `.gitignore`. Left empty, nothing is protected' }
    : {
        empty: OMIT,
        hint: 'Patterns as in `.gitignore`. Left empty, workflow files are protected',
      };
  const checks = { all: 'All that are reported, and at least one', named: 'Those that I name' };
  return [
    f.text(`${git}.branchPrefix`, 'Branch prefix', { empty: OMIT, placeholder: 'novo/' }),
    f.lines(`${git}.baseBranches`, 'Base branches', {
      empty: [],
      hint: "Left empty, the repository's default branch",
    }),
    f.lines(`${git}.protectedPaths`, 'Protected paths', paths),
    f.select('ui.checks', 'Checks that a merge needs', checks),
    when(
      ({ ui }) => ui.checks === 'named',
      f.lines(`${git}.merge.requiredChecks`, 'Required checks', {
        empty: [],
        hint: 'Left empty, a merge needs none',
      }),
    ),
    f.checklist(
      `${git}.merge.methods`,
      'Ways to merge',
      { merge: 'Merge commit', squash: 'Squash', rebase: 'Rebase' },
      { empty: OMIT, hint: 'With none ticked, all are allowed' },
    ),
    f.check(`${git}.merge.allowUnowned`, 'May merge branches that others pushed'),
  ];
}

function workspaceFields(f, resources) {
  const networks = {
    '': "The operator's list of hosts",
    listed: 'Hosts that I name',
    public: 'Every public address',
    none: 'None',
  };
  const network = (mode, content) => when(({ ui }) => ui?.network === mode, content);
  return [
    fixed('workspace', null),
    f.select(
      'workspace.type',
      'Files and shell',
      { '': 'None', ...GITHUB_WORKSPACES, remote: 'An environment of yours' },
      { hint: 'GitHub needs its own or the sandbox. With its own, it uses `git` and `gh`' },
    ),
    when(
      ({ workspace }) => workspace?.type === 'managed',
      pair(f.check('workspace.filesystem', 'File tools'), f.check('workspace.shell', 'Shell')),
      f.select('ui.network', 'Network', networks),
      network(
        'listed',
        f.lines('workspace.network.allow', 'Hosts', {
          empty: [],
          placeholder: 'registry.example.com',
        }),
      ),
      network('public', fixed('workspace.network', true)),
      network('none', fixed('workspace.network', false)),
      f.checklist(
        'workspace.secretContextIds',
        'Secret contexts',
        choices(resources['secret-contexts']),
      ),
    ),
    when(
      ({ workspace }) => workspace?.type === 'remote',
      f.select('workspace.environmentId', 'Environment', choices(resources.environments), {
        required: true,
      }),
    ),
  ];
}

function adapterFields(f, resources) {
  const attachment = (name, label, path) => (row) =>
    pair(
      row.select(name, label, choices(resources[path]), { required: true }),
      row.select('approval', 'Approval', APPROVAL_MODES),
    );
  return [
    f.list(
      'capabilities.toolServers',
      'Tool servers',
      'Attach a tool server',
      attachment('toolServerId', 'Tool server', 'tool-servers'),
    ),
    f.list(
      'capabilities.http',
      'HTTP connections',
      'Attach an HTTP connection',
      attachment('connectionId', 'HTTP connection', 'http-connections'),
    ),
    fixed('approvals', null),
    f.select('approvals.hookId', 'Who decides approvals', {
      '': 'A person',
      ...choices(resources['tool-approval-hooks']),
    }),
    fixed('artifacts', null),
    f.select('artifacts.resultHandlerId', 'Result handler', {
      '': 'None',
      ...choices(resources['result-handlers']),
    }),
    when(
      ({ artifacts }) => artifacts?.resultHandlerId,
      pair(
        f.check('artifacts.export', 'Export artifacts'),
        f.check('artifacts.overflow', 'Archive oversized results'),
      ),
    ),
  ];
}

function skillFields(f) {
  return f.list('skills', 'Skills', 'Add a skill', (row) => [
    pair(
      row.text('name', 'Skill', { required: true }),
      row.text('description', 'When to load it', { required: true }),
    ),
    row.area('instructions', 'What it says', { required: true }),
  ]);
}

function limitFields(f) {
  const limit = (name, label) => f.number(`limits.${name}`, label, { placeholder: 'No limit' });
  return [
    pair(limit('callsPerRun', 'Calls in a run'), limit('callsPerDay', 'Calls in a day')),
    pair(limit('writesPerRun', 'Writes in a run'), limit('writesPerDay', 'Writes in a day')),
    f.text('band', 'Band', { hint: 'Handed to your model loop with each run' }),
  ];
}
