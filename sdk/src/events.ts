import { AuthenticationError, ConnectionError } from './errors.js';
import type { Run, RunEvent } from './generated/types.js';
import {
  backoffMs,
  isPassing,
  path,
  pause,
  type RequestOptions,
  type Transport,
} from './transport.js';

/** The gateway sends a comment every 15 seconds, so a stream this quiet is dead. */
const SILENCE_MS = 45_000;
/** With the backoff, about two minutes: long enough for a gateway to restart. */
const DEFAULT_MAX_RECONNECTS = 10;

export interface StreamOptions extends RequestOptions {
  /** The id of the last event that was seen. The default is to start with the run's first. */
  after?: number | undefined;
  /** How often in a row a broken stream is opened again. The default is 10. */
  maxRetries?: number | undefined;
}

/** Each event once and in order, across broken connections, until the run ends. */
export async function* streamEvents(
  transport: Transport,
  runId: string,
  options: StreamOptions,
): AsyncGenerator<RunEvent, void> {
  const once = { ...options, maxRetries: 0 };
  let lastId = options.after ?? 0;
  let failures = 0;
  let hasEnded = false;
  for (;;) {
    // Whether the gateway has just sent all that it had, and closed the stream.
    let hasClosed = false;
    try {
      const headers = { accept: 'text/event-stream', 'last-event-id': String(lastId) };
      const request = { method: 'GET', path: path`/v1/runs/${runId}/events`, headers };
      for await (const data of messages(await transport.open(request, once))) {
        failures = 0;
        if (data === '') continue;
        const event = JSON.parse(data) as RunEvent;
        lastId = event.id;
        yield event;
      }
      if (hasEnded) return;
      // A gateway that shuts down closes its streams too. If the run has ended instead, one more
      // pass makes sure of its last events.
      hasClosed = true;
      const run = await transport.json<Run>({ method: 'GET', path: path`/v1/runs/${runId}` }, once);
      hasEnded = run.status !== 'running';
      if (!hasEnded) await pause(backoffMs(0), options.signal);
    } catch (error) {
      options.signal?.throwIfAborted();
      // A run's token ends with its run. At any other moment, events may have been missed.
      if (hasClosed && transport.hasRunToken && error instanceof AuthenticationError) return;
      const mayRetry =
        isPassing(error) && failures < (options.maxRetries ?? DEFAULT_MAX_RECONNECTS);
      if (!mayRetry) throw error;
      await pause(backoffMs(failures++), options.signal);
    }
  }
}

/** The data of each server-sent message. It is empty for one that only keeps the line open. */
async function* messages(response: Response): AsyncGenerator<string, void> {
  let data: string[] = [];
  for await (const line of lines(response)) {
    if (line.startsWith('data:')) {
      data.push(line.slice('data:'.length));
    } else if (line === '' || line === '\r') {
      yield data.join('\n');
      data = [];
    }
  }
}

/** A line that the stream breaks off is dropped. */
async function* lines({ body }: Response): AsyncGenerator<string, void> {
  if (!body) return;
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let begun = '';
  try {
    for (let text = await read(reader); text !== undefined; text = await read(reader)) {
      const [end = '', ...rest] = text.split('\n');
      const whole = [begun + end, ...rest];
      begun = whole.pop() ?? '';
      yield* whole;
    }
  } finally {
    await reader.cancel().catch(() => undefined);
  }
}

async function read(reader: { read(): Promise<{ value?: string | undefined }> }) {
  let timer: NodeJS.Timeout | undefined;
  const silence = new Promise<never>((_, reject) => {
    timer = setTimeout(reject, SILENCE_MS, new Error(`nothing came in ${SILENCE_MS} ms`));
  });
  try {
    return (await Promise.race([reader.read(), silence])).value;
  } catch (cause) {
    throw new ConnectionError('The event stream broke off', true, { cause });
  } finally {
    clearTimeout(timer);
  }
}
