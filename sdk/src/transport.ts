import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';

import { ConnectionError, NovoError, RequestError, refusalOf, unexpected } from './errors.js';
import { patientFetch } from './patient-fetch.js';

const DEFAULT_BASE_URL = 'http://127.0.0.1:8787';
const RUN_TOKEN_PREFIX = 'novo_run_';
const DEFAULT_MAX_RETRIES = 3;
const DEFAULT_TIMEOUT_MS = 60_000;
const FIRST_PAUSE_MS = 250;
/** A gateway that asks for a longer wait gets no retry: the caller should know. */
const LONGEST_PAUSE_MS = 30_000;
const PASSING_STATUSES = new Set([408, 502, 503, 504]);
/** Failures that come before the first byte is sent. */
const NEVER_SENT = new Set(['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT']);

export interface RequestOptions {
  /** Stops the request, and any waiting. Its reason is thrown. */
  signal?: AbortSignal | undefined;
  /** For each attempt. The default is a minute; a tool call has 31 minutes. */
  timeoutMs?: number | undefined;
  /** How often a request that is safe to repeat is sent again. The default is 3. */
  maxRetries?: number | undefined;
  /** Lets a `create` be repeated after your program restarts. The default is a new UUID. */
  idempotencyKey?: string | undefined;
}

export interface NovoOptions extends Omit<RequestOptions, 'signal' | 'idempotencyKey'> {
  /** A key, or a run's token. The default is `NOVO_API_KEY`. */
  apiKey?: string | undefined;
  /** The default is `NOVO_URL`, or else `http://127.0.0.1:8787`. */
  baseUrl?: string | undefined;
  /** In place of the global one, for a proxy or for tracing. */
  fetch?: typeof fetch | undefined;
}

export interface Request {
  method: string;
  path: string;
  query?: object | undefined;
  body?: object | undefined;
  headers?: Record<string, string>;
  /** It takes an idempotency key, which makes it repeatable. */
  creates?: boolean;
  /** Whether sending it twice does what sending it once does. A `GET` always is. */
  isRepeatable?: boolean;
  /** Used unless the caller gives a timeout for this very request. */
  timeoutMs?: number;
  /** Its answer may take longer than `fetch` waits, and cannot be asked for again. */
  needsPatience?: boolean;
}

/** Sends requests to one gateway with one credential. */
export class Transport {
  readonly #authorization: string;
  readonly #baseUrl: string;
  readonly #ownFetch: typeof fetch | undefined;
  readonly #timeoutMs: number;
  readonly #maxRetries: number;
  readonly hasRunToken: boolean;

  constructor(options: NovoOptions) {
    const apiKey = (options.apiKey ?? process.env.NOVO_API_KEY ?? '').trim();
    // `fetch` would refuse other characters too, and quote the key in its message.
    if (!/^[!-~]+$/.test(apiKey)) {
      throw new NovoError('Pass `apiKey` or set NOVO_API_KEY to a key from `novo keys create`');
    }
    const baseUrl = options.baseUrl ?? (process.env.NOVO_URL || DEFAULT_BASE_URL);
    if (!/^https?:\/\/[^?#@]+$/i.test(baseUrl) || !URL.canParse(baseUrl)) {
      throw new NovoError('`baseUrl` must be an http or https URL with no user, query or fragment');
    }
    this.#authorization = `Bearer ${apiKey}`;
    this.#baseUrl = baseUrl.endsWith('/') ? baseUrl.slice(0, -1) : baseUrl;
    this.#ownFetch = options.fetch;
    this.#timeoutMs = options.timeoutMs ?? DEFAULT_TIMEOUT_MS;
    this.#maxRetries = options.maxRetries ?? DEFAULT_MAX_RETRIES;
    this.hasRunToken = apiKey.startsWith(RUN_TOKEN_PREFIX);
  }

  json<T>(request: Request, options: RequestOptions = {}): Promise<T> {
    return this.#send(withKey(request, options), options, async (response) => {
      if (!response.headers.get('content-type')?.startsWith('application/json')) {
        await response.body?.cancel();
        throw new RequestError(response.status, unexpected(response));
      }
      return (await response.json()) as T;
    });
  }

  /** The timeout ends when the answer begins, since its body may be a stream. */
  open(request: Request, options: RequestOptions = {}): Promise<Response> {
    return this.#send(request, options, (response) => Promise.resolve(response));
  }

  async #send<T>(
    request: Request,
    options: RequestOptions,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    let mayHaveArrived = false;
    for (let retries = 0; ; retries++) {
      try {
        return await this.#attempt(request, options, read);
      } catch (error) {
        if (error instanceof ConnectionError) {
          mayHaveArrived ||= error.mayHaveArrived;
          Object.assign(error, { mayHaveArrived });
        }
        const pauseMs = pauseAfter(error, mayRepeat(request), retries);
        if (pauseMs === undefined || retries >= (options.maxRetries ?? this.#maxRetries))
          throw error;
        mayHaveArrived ||= error instanceof RequestError;
        await pause(pauseMs, options.signal);
      }
    }
  }

  async #attempt<T>(
    request: Request,
    options: RequestOptions,
    read: (response: Response) => Promise<T>,
  ): Promise<T> {
    const { method, body } = request;
    const url = this.#baseUrl + request.path + queryString(request.query);
    const headers = { accept: 'application/json', authorization: this.#authorization };
    const timeoutMs = options.timeoutMs ?? request.timeoutMs ?? this.#timeoutMs;
    const timeout = new AbortController();
    const init: RequestInit = {
      method,
      headers: {
        ...headers,
        ...(body && { 'content-type': 'application/json' }),
        ...request.headers,
      },
      body: body ? JSON.stringify(body) : null,
      // The credential goes to `baseUrl` and nowhere else.
      redirect: 'manual',
      signal: options.signal ? AbortSignal.any([options.signal, timeout.signal]) : timeout.signal,
    };
    const timer = setTimeout(() => {
      timeout.abort(new Error(`nothing came in ${timeoutMs} ms`));
    }, timeoutMs);
    try {
      const response = await this.#awaitAnswer(url, init, request);
      if (!response.ok) throw await refusalOf(response);
      return await read(response);
    } catch (error) {
      options.signal?.throwIfAborted();
      throw error instanceof NovoError ? error : this.#noAnswer(error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** Node's `fetch` stops waiting after five minutes, whatever time the request was given. */
  async #awaitAnswer(url: string, init: RequestInit, request: Request): Promise<Response> {
    const send = this.#ownFetch ?? (request.needsPatience ? patientFetch : fetch);
    for (;;) {
      try {
        return await send(url, init);
      } catch (error) {
        if (!mayRepeat(request) || codeOf(error) !== 'UND_ERR_HEADERS_TIMEOUT') throw error;
      }
    }
  }

  #noAnswer(error: unknown): ConnectionError {
    const { message } = error as { message?: string };
    const code = codeOf(error);
    const mayHaveArrived = !NEVER_SENT.has(code ?? '');
    const advice = mayHaveArrived ? '' : '. Start `novo serve`, or check `baseUrl`';
    const text = `No answer from ${this.#baseUrl} (${code ?? message ?? 'unknown'})${advice}`;
    return new ConnectionError(text, mayHaveArrived, { cause: error });
  }
}

function withKey(request: Request, { idempotencyKey }: RequestOptions): Request {
  if (!request.creates) return request;
  const headers = { ...request.headers, 'idempotency-key': idempotencyKey ?? randomUUID() };
  return { ...request, headers, isRepeatable: true };
}

function mayRepeat(request: Request): boolean {
  return request.isRepeatable ?? request.method === 'GET';
}

function codeOf(error: unknown): string | undefined {
  return (error as { cause?: { code?: string } }).cause?.code;
}

/** Builds a path in which each value stays one segment. */
export function path(parts: TemplateStringsArray, ...values: string[]): string {
  const segments = values.map((value: unknown) => {
    // URLs resolve dots even when they are encoded, which would address another route.
    if (typeof value !== 'string' || /^\.{0,2}$/.test(value)) {
      throw new NovoError(`${JSON.stringify(value)} is not an id`);
    }
    return encodeURIComponent(value);
  });
  return String.raw(parts, ...segments);
}

/** Doubles with each retry, and is spread so that clients do not return all at once. */
export function backoffMs(retries: number): number {
  return Math.min(FIRST_PAUSE_MS * 2 ** retries, LONGEST_PAUSE_MS) * (1 - Math.random() / 4);
}

export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** Whether the failure may pass by itself. */
export function isPassing(error: unknown): boolean {
  if (error instanceof RequestError) return PASSING_STATUSES.has(error.status);
  return error instanceof ConnectionError;
}

/** Undefined if the request must not be sent again. */
function pauseAfter(error: unknown, isRepeatable: boolean, retries: number): number | undefined {
  if (error instanceof RequestError && error.status === 429) {
    const askedMs = (error.details.retryAfterSeconds ?? 0) * 1000;
    return askedMs > LONGEST_PAUSE_MS ? undefined : Math.max(askedMs, backoffMs(retries));
  }
  const wasNeverSent = error instanceof ConnectionError && !error.mayHaveArrived;
  return wasNeverSent || (isRepeatable && isPassing(error)) ? backoffMs(retries) : undefined;
}

function queryString(query: object = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined);
  const text = new URLSearchParams(given).toString();
  return text && `?${text}`;
}
