// The tools that the agent editor's form would give, as the gateway works them out.

import { request } from '../api.js';
import { fill, h } from '../dom.js';
import { valuesOf } from '../form.js';
import { code, muted, notice, prose } from '../ui.js';

const DELAY_MS = 200;
const SOURCES = {
  GitHub: /^github_/,
  Workspace: /^(shell|(read|write|edit)_file|(list|search)_files)$/,
  'Adapters and skills': /./,
};

export function toolPreview(editor) {
  const panel = h('aside.card.tools', { 'aria-label': 'Resulting tools' });
  const show = (content) => fill(panel, h('h2', {}, 'Resulting tools'), content);
  let asked, timer;
  // The gateway asks attached servers, so it is not asked about fields that change no tool.
  const update = async () => {
    const { workspace, capabilities, skills, artifacts } = valuesOf(editor);
    const config = { workspace, capabilities, skills, artifacts };
    const question = JSON.stringify(config);
    if (question === asked) return;
    asked = question;
    const answer = request('POST', '/tool-preview', config);
    const content = await answer.then(groups, (error) => muted(prose(error.message)));
    if (question === asked) show(content);
  };
  editor.addEventListener('input', () => {
    clearTimeout(timer);
    timer = setTimeout(update, DELAY_MS);
  });
  update();
  return show(muted('Working them out…'));
}

function groups({ tools, failedAdapters }) {
  const titleOf = ({ name, effect, available }) => {
    const source = Object.keys(SOURCES).find((each) => SOURCES[each].test(name));
    if (!available) return 'Left out';
    return source === 'GitHub' ? `GitHub ${effect}s` : source;
  };
  const byTitle = Object.groupBy(tools, titleOf);
  const titles = ['Adapters and skills', 'Workspace', 'GitHub writes', 'GitHub reads', 'Left out'];
  return [
    failedAdapters.map(({ name, reason }) =>
      notice('warn', code(name), ` gives no tools: ${reason}`),
    ),
    !tools.length && muted('None yet. Give it a workspace, GitHub or an adapter.'),
    titles.map((title) => byTitle[title] && group(title, byTitle[title])),
  ];
}

function group(title, tools) {
  const item = ({ name, reason }) =>
    h(
      'li',
      {},
      code(name),
      reason && h('p.hint', {}, prose(reason.replace(`${name} is not available: `, ''))),
    );
  return h(
    'details',
    { open: title !== 'Left out' },
    h('summary', {}, `${title} (${tools.length})`),
    h('ul', {}, tools.map(item)),
  );
}
