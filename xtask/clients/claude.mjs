// Claude Code, and Anthropic's Messages API.

import { symlinkSync } from 'node:fs';
import { createRequire } from 'node:module';
import { textOf } from './model.mjs';

/** @type {import('./model.mjs').Dialect} */
const dialect = {
  isTurn: (path, body) => /^\/v1\/messages(\?|$)/.test(path) && body.tools?.length > 0,

  events(id, call) {
    const usage = { input_tokens: 1, output_tokens: 1 };
    const message = {
      id: `msg_${id}`,
      type: 'message',
      role: 'assistant',
      model: 'scripted',
      content: [],
      usage,
    };
    const [block, delta] = call
      ? [
          { type: 'tool_use', id, name: call.name, input: {} },
          { type: 'input_json_delta', partial_json: JSON.stringify(call.input) },
        ]
      : [
          { type: 'text', text: '' },
          { type: 'text_delta', text: 'Done.' },
        ];
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason: call ? 'tool_use' : 'end_turn' }, usage },
      { type: 'message_stop' },
    ];
  },

  resultOf(id, { messages }) {
    const blocks = messages.flatMap((message) => message.content);
    return textOf(blocks.find((block) => block.tool_use_id === id).content);
  },

  tool: (send, tool, input) => send({ name: `mcp__novo__${tool}`, input }),
  shell: (send, command) => send({ name: 'Bash', input: { command } }),
};

/** @param {import('./model.mjs').Setting} setting */
function prepare({ route, snippets, modelUrl, bin }) {
  // The package's install script, which would put the program in place, is not run.
  const program = `@anthropic-ai/claude-code-linux-${process.arch}/claude`;
  symlinkSync(createRequire(import.meta.url).resolve(program), `${bin}/claude`);
  return {
    command: `${snippets[route === 'gh' ? 'exec-unattended' : 'claude']} -p 'Fix issue 1.'`,
    variables: {
      ANTHROPIC_BASE_URL: modelUrl,
      ANTHROPIC_API_KEY: 'dummy',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    },
  };
}

export const claude = { dialect, prepare };
