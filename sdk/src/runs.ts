import { type AiTool, aiTool } from './ai-tools.js';
import { type StreamOptions, streamEvents } from './events.js';
import { RunsResource } from './generated/resources.js';
import type { NewToolCall, RunEvent, ToolCall } from './generated/types.js';
import { path, type RequestOptions } from './transport.js';

/** Longer than the longest command that a workspace runs. */
const TOOL_CALL_TIMEOUT_MS = 31 * 60_000;
/**
 * A decision is announced to the run that first asked, and an expiry to nobody. Repeating the call
 * now and then covers both.
 */
const RECHECK_MS = 60_000;

export interface WaitOptions extends RequestOptions {
  /** Called once for each approval that the call waits for. Tell a person here. */
  onApproval?: ((call: ToolCall) => unknown) | undefined;
}

export interface AiToolOptions extends WaitOptions {
  /** With `false`, the model is told that a write awaits approval, and goes on. */
  waitForApproval?: boolean;
}

export class Runs extends RunsResource {
  /**
   * Call a tool. The result says what became of the call; only a refused request throws.
   *
   * A call without an `id` is given one. The gateway replays a write whose id it knows, so a lost
   * answer is asked for again without the write being sent twice. With `id: null`, the gateway
   * recognises a repeated write by its content, as it does over MCP.
   */
  override callTool(id: string, call: NewToolCall, options?: RequestOptions): Promise<ToolCall> {
    const request = {
      method: 'POST',
      path: path`/v1/runs/${id}/tool-calls`,
      body: { ...call, id: call.id === undefined ? crypto.randomUUID() : call.id },
      isRepeatable: call.id !== null,
      needsPatience: call.id === null,
      timeoutMs: TOOL_CALL_TIMEOUT_MS,
    };
    return this.transport.json(request, options);
  }

  /** Call a tool and, if it needs approval, wait for the decision and call it again. */
  async callToolAndWait(
    id: string,
    call: NewToolCall,
    options: WaitOptions = {},
  ): Promise<ToolCall> {
    let result = await this.callTool(id, call, options);
    let announced: string | null = null;
    const seen = { after: 0 };
    while (result.status === 'awaiting_approval') {
      if (result.approvalId !== announced) await options.onApproval?.(result);
      announced = result.approvalId;
      await this.#decision(id, result, seen, options.signal);
      result = await this.callTool(id, { ...call, id: result.id }, options);
    }
    return result;
  }

  /** Follow a run's events: each once and in order, across broken connections, until it ends. */
  streamEvents(id: string, options: StreamOptions = {}): AsyncGenerator<RunEvent, void> {
    return streamEvents(this.transport, id, options);
  }

  /** A run's tools, as the `tools` option of the Vercel AI SDK takes them. */
  async aiTools(id: string, options: AiToolOptions = {}): Promise<Record<string, AiTool>> {
    const { data } = await this.tools(id, {}, options);
    // A model repeats an approved call under a new id, so only its content leads to the approval.
    const call = (toolCall: NewToolCall, signal = options.signal) =>
      options.waitForApproval === false
        ? this.callTool(id, { ...toolCall, id: null }, { ...options, signal })
        : this.callToolAndWait(id, toolCall, { ...options, signal });
    return Object.fromEntries(data.map((spec) => [spec.name, aiTool(spec, call)]));
  }

  /** Returns when the call is worth repeating. */
  async #decision(id: string, call: ToolCall, seen: { after: number }, caller?: AbortSignal) {
    const recheck = new AbortController();
    const timer = setTimeout(() => {
      recheck.abort();
    }, RECHECK_MS);
    const signal = caller ? AbortSignal.any([caller, recheck.signal]) : recheck.signal;
    try {
      for await (const event of this.streamEvents(id, { ...seen, signal })) {
        seen.after = event.id;
        const isDecision = event.type === 'data-novo-approval-decided';
        if (isDecision && (event.data as Partial<ToolCall>).approvalId === call.approvalId) return;
      }
    } catch (error) {
      if (error !== recheck.signal.reason) throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}
