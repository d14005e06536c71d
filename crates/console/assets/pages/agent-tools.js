// The tools that the agent editor's form would give, as the gateway works them out.

import { ApiError, api } from '../api.js';
import { fill, h } from '../dom.js';
import { bodyOf, labelsOf } from '../form/form.js';
import { explain } from '../messages.js';
import { code, count, muted, notice, prose, withCode } from '../ui.js';
import { isPattern } from './agent-form.js';
import { WHILE_DISABLED } from './reach.js';

/** @import { Adapter } from './adapter-kinds.js' */

const DELAY_MS = 200;
const WORKSPACE_TOOL = /^(shell|(read|write|edit)_file|(list|search)_files)$/;
const TITLES = ['Adapters and others', 'Workspace', 'GitHub writes', 'GitHub reads', 'Left out'];

/**
 * @param {HTMLElement} editor
 * @param {Adapter[]} adapters
 */
export function toolPreview(editor, adapters) {
  const switchedOff = notice('warn', 'It has none of these while it is not enabled.');
  const tools = h('div.stack', {}, muted('Working them out…'));
  let asked = '';
  let timer = 0;
  // The gateway asks attached servers, so it is not asked about fields that change no tool.
  const update = async () => {
    const { enabled, workspace, capabilities, skills, artifacts, approvals, rules } =
      /** @type {Api.AgentConfigInput} */ (bodyOf(editor));
    switchedOff.hidden = enabled ?? true;
    // Any rule at all adds the tool that waits, and one that is half typed would be refused.
    /** @type {Api.Rule[]} */
    const anyRule = rules?.length ? [{ then: 'ask' }] : [];
    const body = { workspace, capabilities, skills, artifacts, approvals, rules: anyRule };
    const question = JSON.stringify(body);
    if (question === asked) return;
    asked = question;
    try {
      const { preview, lost } = await previewOf(body);
      const loss =
        lost.length > 0 && notice('warn', `The connection does not grant ${lost.join(', ')}.`);
      if (question === asked) fill(tools, loss, matches(body, preview), groups(preview, adapters));
    } catch (error) {
      if (question !== asked) return;
      asked = '';
      fill(tools, muted(explain(error, { labelOf: labelsOf(editor) })));
    }
  };
  const schedule = () => {
    clearTimeout(timer);
    timer = setTimeout(() => void update(), DELAY_MS);
  };
  editor.addEventListener('input', schedule);
  editor.addEventListener('restart', schedule);
  void update();
  const title = 'Resulting tools';
  return h('aside.card.tools', { 'aria-label': title }, h('h2', {}, title), switchedOff, tools);
}

/**
 * An agent may keep a repository that its connection has lost, and has the tools of the rest.
 * @param {Api.AgentConfigInput} body
 */
async function previewOf(body) {
  try {
    return { preview: await api('POST /tool-preview', { body }), lost: [] };
  } catch (error) {
    const beyond = error instanceof ApiError && error.details.repositories;
    const given = body.capabilities?.github;
    if (!given || !Array.isArray(beyond)) throw error;
    const lost = beyond.map(String);
    const repositories = given.repositories?.filter((name) => !lost.includes(name));
    const github = repositories?.length ? { ...given, repositories } : null;
    const rest = { ...body, capabilities: { ...body.capabilities, github } };
    return { preview: await api('POST /tool-preview', { body: rest }), lost };
  }
}

/**
 * @param {Api.AgentConfigInput} body
 * @param {Api.ToolPreview} preview
 */
function matches(body, { repositories, repositoryCount }) {
  if (!body.capabilities?.github?.repositories?.some(isPattern)) return null;
  if (!repositoryCount) return notice('warn', 'No granted repository matches yet.');
  const names = repositories.join(', ') + (repositoryCount > repositories.length ? ', …' : '.');
  return muted(`It reaches ${count(repositoryCount, 'repository', 'repositories')} now: ${names}`);
}

/** @param {Api.ToolAvailability} tool */
function titleOf({ name, effect, available }) {
  if (!available) return 'Left out';
  if (name.startsWith('github_')) return `GitHub ${effect}s`;
  return WORKSPACE_TOOL.test(name) ? 'Workspace' : 'Adapters and others';
}

/**
 * @param {Api.ToolPreview} preview
 * @param {Adapter[]} adapters
 */
function groups({ tools: listed, failedAdapters, disabledAdapters }, adapters) {
  const disabled = adapters.filter(({ id }) => disabledAdapters.includes(id));
  const hasWorkspace = !disabled.some(({ object }) => object === 'environment');
  const tools = listed.map((tool) =>
    hasWorkspace || !WORKSPACE_TOOL.test(tool.name) ? tool : { ...tool, available: false },
  );
  const byTitle = Object.groupBy(tools, titleOf);
  return [
    failedAdapters.map(({ name, reason }) =>
      notice('warn', code(name), ' gives no tools: ', withCode(reason)),
    ),
    disabled.map(({ name, object }) =>
      notice(
        'warn',
        code(name),
        ': ',
        prose(WHILE_DISABLED[object] ?? 'It is disabled, and gives no tools'),
      ),
    ),
    !tools.some(({ available }) => available) &&
      muted('None yet. Give it a workspace, GitHub or an adapter.'),
    TITLES.map((title) => byTitle[title] && group(title, byTitle[title])),
  ];
}

/**
 * @param {string} title
 * @param {Api.ToolAvailability[]} tools
 */
function group(title, tools) {
  const items = tools.map(({ name, reason }) =>
    h(
      'li',
      {},
      code(name),
      reason && h('p.hint', {}, prose(reason.replace(`${name} is not available: `, ''))),
    ),
  );
  return h(
    'details',
    { open: title !== 'Left out' },
    h('summary', {}, `${title} (${tools.length})`),
    h('ul', {}, items),
  );
}
