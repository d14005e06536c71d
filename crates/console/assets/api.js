// Requests to the gateway. `src/session.rs` explains the proof.

export const ROOT = new URL('..', import.meta.url).pathname.slice(0, -1);
export const LONGEST_PAGE = 1000;

const PROOF = `novo-proof:${ROOT}`;
const SHORT_PAGE = 10;
const READ_PATIENCE_MS = 45_000;
const WRITE_PATIENCE_MS = 120_000;
/** Routes that change nothing, although they are sent by `POST`. */
const ONLY_ASKS =
  /^POST \/(names|consent|tool-preview|call-states|session.*|.*\/(test|try-rules))$/;

/** Routes that create something, and take an idempotency key. */
const CREATES = /^POST \/v1\/(?!runs$)[a-z-]+$/;

/** @typedef {{ id?: string, query?: object, body?: unknown }} AnyRequest */

/** The organization that this tab shows. The gateway refuses a request that is meant for another. */
let organizationId = '';

/**
 * The idempotency key of each creation that got no answer, by its route and body.
 * @type {Map<string, string>}
 */
const unanswered = new Map();

export class ApiError extends Error {
  /**
   * @param {number} status 0 if the gateway did not answer.
   * @param {{ code: string, message: string, details?: Values }} error
   */
  constructor(status, { code, message, details = {} }) {
    super(message);
    this.status = status;
    this.code = code;
    this.details = details;
    /** The path of the field that was refused, or nothing. */
    this.field = typeof details.field === 'string' ? details.field : '';
    this.endsSession = code === 'session_ended' || code === 'organization_changed';
  }
}

/**
 * @param {unknown} error
 * @param {string} code
 * @returns {error is ApiError}
 */
export const hasCode = (error, code) => error instanceof ApiError && error.code === code;

/**
 * `api('PATCH /v1/agents/{id}', { id, body })`. A route outside `/v1` is the console's own.
 * @template {keyof Api.Routes} Route
 * @param {Route} route
 * @param {Api.Arguments<Route>} request
 */
export const api = (route, ...request) =>
  /** @type {Promise<Api.Reply<Route>>} */ (json(route, request[0]));

/**
 * One page of a list. `query` may come from the address, so the gateway checks it.
 * @template {Api.ListRoute} Route
 * @param {Route} route
 * @param {object} query
 */
export const pageOf = (route, query) =>
  /** @type {Promise<{ data: Api.Item<Route>[], hasMore: boolean, nextCursor: string | null }>} */ (
    json(route, { query })
  );

/**
 * Every item of a list.
 * @template {Api.ListRoute} Route
 * @param {Route} route
 * @param {object} query
 */
export async function allOf(route, query = { limit: LONGEST_PAGE }) {
  let page = await pageOf(route, query);
  let items = page.data;
  while (page.hasMore) {
    page = await pageOf(route, { ...query, cursor: page.nextCursor });
    items = items.concat(page.data);
  }
  return items;
}

/**
 * The first item of a list that is wanted. It is usually near the start.
 * @template {Api.ListRoute} Route
 * @param {Route} route
 * @param {(item: Api.Item<Route>) => unknown} isWanted
 */
export async function firstOf(route, isWanted) {
  let page = await pageOf(route, { limit: SHORT_PAGE });
  while (page.hasMore && !page.data.some(isWanted)) {
    page = await pageOf(route, { limit: LONGEST_PAGE, cursor: page.nextCursor });
  }
  return page.data.find(isWanted);
}

/**
 * A reply of any length, as a file.
 * @param {keyof Api.Routes} route
 * @param {object} query
 */
export const fileOf = (route, query) => send(route, { query }, (response) => response.blob());

/** @param {object} query */
export function queryString(query) {
  const given = Object.entries(query).filter(([, value]) => value);
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}

/**
 * @param {string} route
 * @param {AnyRequest} request
 */
function json(route, request = {}) {
  const patience = AbortSignal.timeout(
    route.startsWith('GET') ? READ_PATIENCE_MS : WRITE_PATIENCE_MS,
  );
  return send(route, request, parsed, patience);
}

/**
 * @template Result
 * @param {string} route
 * @param {AnyRequest} request
 * @param {(response: Response) => Promise<Result>} read
 * @param {AbortSignal} [signal]
 */
async function send(route, { id = '', query = {}, body }, read, signal) {
  const [method = '', template = ''] = route.split(' ');
  const path = template.replace(/^\/v1/, '/api/v1').replace('{id}', encodeURIComponent(id));
  const search = queryString(query);
  const isOpening = path.startsWith('/session') && method !== 'DELETE';
  const creation = CREATES.test(route) && route + JSON.stringify(body);
  const key = creation && (unanswered.get(creation) ?? randomKey());
  if (creation) unanswered.delete(creation);
  const headers = {
    ...(key && { 'idempotency-key': key }),
    accept: 'application/json',
    'content-type': 'application/json',
    'novo-console': localStorage.getItem(PROOF) ?? '',
    ...(organizationId && !isOpening && { 'novo-organization': organizationId }),
  };
  let refusal;
  try {
    const content = JSON.stringify(method === 'POST' ? (body ?? {}) : body);
    const url = ROOT + path + (search && `?${search}`);
    const response = await fetch(url, { method, headers, body: content, signal });
    if (response.ok) return await read(response);
    const { error } = /** @type {Api.ErrorReply} */ (await parsed(response));
    refusal = new ApiError(response.status, response.status === 401 && !isOpening ? ENDED : error);
  } catch {
    if (creation && key) {
      unanswered.set(creation, key);
      throw new ApiError(0, CUT_CREATION);
    }
    throw new ApiError(0, method === 'GET' || ONLY_ASKS.test(route) ? SILENT : CUT);
  }
  if (refusal.endsSession) dispatchEvent(new Event('sessionchange'));
  throw refusal;
}

/** `crypto.randomUUID` exists only on secure pages. */
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join('-');

const CUT_CREATION = {
  code: 'no_answer',
  message: 'the gateway did not answer. Send this again as it is: it will not be created twice',
};
const SILENT = {
  code: 'no_answer',
  message: 'the gateway did not answer. Check your network, and that the gateway is running',
};
const CUT = {
  code: 'no_answer',
  message:
    'the gateway did not answer, so this may or may not have been done. Check before you repeat it',
};
const ENDED = {
  code: 'session_ended',
  message:
    'your session had ended, so nothing was done. Sign in and try again: what you typed is kept',
};

/**
 * A number that JavaScript would round is kept as it was written.
 * @param {Response} response
 * @returns {Promise<unknown>}
 */
async function parsed(response) {
  /** @type {(key: string, value: unknown, context?: { source: string }) => unknown} */
  const keepDigits = (_key, value, context) =>
    typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER
      ? (context?.source ?? value)
      : value;
  /** @type {unknown} */
  const reply = JSON.parse(await response.text(), keepDigits);
  return reply;
}

/**
 * Binds this tab to the session's organization, unless it is bound to another.
 * @param {Api.Session} session
 */
export function bindTo({ organization }) {
  organizationId ||= organization.id;
  return organizationId === organization.id;
}

export function unbind() {
  organizationId = '';
}

/** @param {{ proof: string }} signedIn */
export function beginSession({ proof }) {
  localStorage.setItem(PROOF, proof);
  unbind();
}

export async function endSession() {
  await api('DELETE /session');
  localStorage.removeItem(PROOF);
  unbind();
}

// Tabs share one session, so another can end or replace it.
addEventListener('storage', ({ key }) => {
  if (key === PROOF) dispatchEvent(new Event('sessionchange'));
});
