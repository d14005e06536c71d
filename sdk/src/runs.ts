import { type AiTool, aiTool } from './ai-tools.js';
import { type StreamOptions, streamEvents } from './events.js';
import { RunsResource } from './generated/resources.js';
import type { NewToolCall, RunEvent, ToolCall } from './generated/types.js';
import { path, pause, type RequestOptions } from './transport.js';

/** Longer than the longest command that a workspace runs. */
const TOOL_CALL_TIMEOUT_MS = 31 * 60_000;
/** The pause after a wait that the gateway refused, such as one too many at a time. */
const REFUSED_WAIT_PAUSE_MS = 5000;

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

  /** Call a tool and, if it needs approval, wait for the decision and for its result. */
  async callToolAndWait(
    id: string,
    call: NewToolCall,
    options: WaitOptions = {},
  ): Promise<ToolCall> {
    let result = await this.callTool(id, call, options);
    let announced: string | null = null;
    while (result.status === 'awaiting_approval') {
      if (result.approvalId !== announced) await options.onApproval?.(result);
      announced = result.approvalId;
      const outcome = await this.#outcome(id, result, options.signal);
      result = outcome ?? (await this.callTool(id, { ...call, id: result.id }, options));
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

  /** What came of the call in one wait. Without that, only repeating the call can tell more. */
  async #outcome(id: string, { approvalId }: ToolCall, signal?: AbortSignal) {
    const request = { name: 'wait_for_approval', input: { approvalIds: [approvalId] } };
    const wait = await this.callTool(id, request, { signal });
    if (wait.status !== 'completed') {
      await pause(REFUSED_WAIT_PAUSE_MS, signal);
      return undefined;
    }
    const [call] = (wait.output as { data: ToolCall[] }).data;
    const isOpen = call?.status === 'awaiting_approval' && call.approvalId === approvalId;
    return isOpen || call?.error?.code === 'approval_expired' ? undefined : call;
  }
}
