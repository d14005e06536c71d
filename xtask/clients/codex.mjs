// Codex, and OpenAI's Responses API. Codex's default model calls tools from JavaScript.

import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { homedir } from 'node:os';
import { textOf } from './model.mjs';

/**
 * Prints what a tool returns, as JSON, which is the form that takes the most room.
 *
 * @param {import('./model.mjs').Send} send
 * @param {string} tool
 * @param {object} input
 */
async function script(send, tool, input) {
  const source = `text(await tools.${tool}(${JSON.stringify(input)}))`;
  let output = await send({ type: 'custom_tool_call', name: 'exec', input: source });
  for (let running; (running = /^Script running with cell ID (\S+)/.exec(output));) {
    const wait = JSON.stringify({ cell_id: running[1] });
    output = await send({ type: 'function_call', name: 'wait', arguments: wait });
  }
  try {
    return JSON.parse(output.slice(output.indexOf('{')));
  } catch {
    throw new Error(`${tool} did not come whole: ${output.slice(0, 2000)}`);
  }
}

/** @type {import('./model.mjs').Dialect} */
const dialect = {
  isTurn: (path) => path === '/responses',

  events(id, call) {
    const done = {
      type: 'message',
      role: 'assistant',
      content: [{ type: 'output_text', text: 'Done.' }],
    };
    const response = { id: `resp_${id}` };
    return [
      { type: 'response.created', response },
      { type: 'response.output_item.done', item: call ? { ...call, call_id: id } : done },
      { type: 'response.completed', response },
    ];
  },

  resultOf: (id, { input }) => textOf(input.findLast((item) => item.call_id === id).output),

  tool: async (send, tool, input) =>
    textOf((await script(send, `mcp__novo__${tool}`, input)).content),

  async shell(send, cmd) {
    let result = await script(send, 'exec_command', { cmd });
    let { output } = result;
    while (result.session_id !== undefined) {
      result = await script(send, 'write_stdin', { session_id: result.session_id, chars: '' });
      output += result.output;
    }
    return output;
  },
};

/** @param {import('./model.mjs').Setting} setting */
function prepare({ route, snippets, modelUrl, bin }) {
  symlinkSync(createRequire(import.meta.url).resolve('@openai/codex/bin/codex.js'), `${bin}/codex`);
  const settings = [
    'model_provider = "scripted"',
    'analytics.enabled = false',
    // A login shell would reset the PATH, and lose this machine's `gh`.
    'allow_login_shell = false',
    '[model_providers.scripted]',
    'name = "Scripted"',
    `base_url = "${modelUrl}"`,
    'env_key = "MODEL_API_KEY"',
    'wire_api = "responses"',
    route === 'mcp' ? snippets.codex : '',
  ];
  mkdirSync(`${homedir()}/.codex`);
  writeFileSync(`${homedir()}/.codex/config.toml`, settings.join('\n'));
  return {
    command: `${route === 'gh' ? snippets['exec-codex'] : 'codex'} exec 'Fix issue 1.'`,
    variables: { MODEL_API_KEY: 'dummy' },
  };
}

export const codex = { dialect, prepare };
