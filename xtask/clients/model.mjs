// A model's API on loopback, whose answers come from a job in place of a model.

import { EventEmitter, on, once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

/**
 * How one provider's API carries tool calls.
 *
 * @typedef {object} Dialect
 * @property {(path: string, body: any) => boolean} isTurn Whether a request is the conversation's.
 * @property {(id: string, call?: object) => object[]} events A reply that makes the call, or ends.
 * @property {(id: string, body: any) => string} resultOf
 * @property {(send: Send, tool: string, input: object) => Promise<string>} tool Calls one of Novo's.
 * @property {(send: Send, command: string) => Promise<string>} shell Uses the client's own shell.
 */

/** @typedef {(call: object) => Promise<string>} Send */

/**
 * What a job can do. Each call gives what the client showed the model.
 *
 * @typedef {object} Model
 * @property {string} prompt The whole of the first request.
 * @property {(tool: string, input: object) => Promise<string>} tool
 * @property {(command: string) => Promise<string>} shell
 */

export class ScriptedModel {
  #requests = new EventEmitter();
  #turns = on(this.#requests, 'turn');
  #calls = 0;
  url = '';

  /** @param {Dialect} dialect */
  constructor(dialect) {
    this.dialect = dialect;
  }

  /** @param {Dialect} dialect */
  static async start(dialect) {
    const model = new ScriptedModel(dialect);
    const server = createServer(async (request, response) => {
      if (request.method !== 'POST') return response.writeHead(404).end();
      const body = JSON.parse(await text(request));
      /** @param {object[]} events */
      const reply = (events) => {
        response.writeHead(200, { 'content-type': 'text/event-stream' });
        const lines = events.map(
          (event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`,
        );
        response.end(lines.join(''));
      };
      if (dialect.isTurn(request.url, body)) model.#requests.emit('turn', { body, reply });
      else reply(dialect.events('aside'));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    model.url = `http://127.0.0.1:${server.address().port}`;
    return model;
  }

  /** @param {(model: Model) => Promise<void>} job */
  async play(job) {
    const { dialect } = this;
    const nextTurn = async () => (await this.#turns.next()).value[0];
    let turn = await nextTurn();
    /** @type {Send} */
    const send = async (call) => {
      const id = `call_${++this.#calls}`;
      turn.reply(dialect.events(id, call));
      turn = await nextTurn();
      return dialect.resultOf(id, turn.body);
    };
    await job({
      prompt: JSON.stringify(turn.body),
      tool: (tool, input) => shown(tool, dialect.tool(send, tool, input)),
      shell: (command) => shown(command, dialect.shell(send, command)),
    });
    turn.reply(dialect.events('last'));
  }
}

/**
 * @param {string} step
 * @param {Promise<string>} pending
 */
async function shown(step, pending) {
  const started = Date.now();
  const result = await pending;
  const seconds = ((Date.now() - started) / 1000).toFixed(1);
  console.log(`${step}: ${Buffer.byteLength(result)} bytes in ${seconds} s`);
  return result;
}

/**
 * The text of a message's content, which both providers send as a string or as a list of parts.
 *
 * @param {string | {text?: string}[]} content
 */
export const textOf = (content) =>
  typeof content === 'string' ? content : content.map((part) => part.text ?? '').join('\n');

/**
 * What a client is started from.
 *
 * @typedef {object} Setting
 * @property {string} route `mcp` or `gh`.
 * @property {Record<string, string>} snippets
 * @property {string} modelUrl
 * @property {string} bin A folder on the `PATH`.
 */
