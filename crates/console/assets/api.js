// Requests to the gateway. `src/session.rs` explains the proof.

export const ROOT = new URL('..', import.meta.url).pathname.slice(0, -1);

const PROOF = `novo-proof:${ROOT}`;
const SHORT_PAGE = 10;
export const LONGEST_PAGE = 1000;

export class ApiError extends Error {
  constructor(status, { message, details }) {
    super(message);
    this.status = status;
    this.details = details ?? {};
  }
}

/** Calls one of the console's own routes. */
export async function request(method, path, body) {
  const headers = { accept: 'application/json', 'novo-console': localStorage.getItem(PROOF) ?? '' };
  if (body) headers['content-type'] = 'application/json';
  let response, reply;
  try {
    response = await fetch(ROOT + path, { method, headers, body: JSON.stringify(body) });
    reply = JSON.parse(await response.text(), keepDigits);
  } catch {
    throw new ApiError(0, { message: 'the gateway does not answer. Check that it is running' });
  }
  if (response.ok) return reply;
  if (response.status === 401 && !path.startsWith('/session'))
    dispatchEvent(new Event('signedout'));
  throw new ApiError(response.status, reply.error);
}

/** A number that JavaScript would round is shown as it was written. */
function keepDigits(_key, value, context) {
  const isRounded = typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
  return isRounded ? (context?.source ?? value) : value;
}

/** The REST API, by its paths below `/v1`. */
export const api = {
  get: (path, query = {}) => request('GET', `/api/v1${path}?${queryString(query)}`),
  post: (path, body = {}) => request('POST', `/api/v1${path}`, body),
  patch: (path, body) => request('PATCH', `/api/v1${path}`, body),
  delete: (path) => request('DELETE', `/api/v1${path}`),

  /** Every item of a list. */
  async all(path, query = { limit: LONGEST_PAGE }) {
    const items = [];
    for (let page = { hasMore: true }; page.hasMore; items.push(...page.data)) {
      page = await api.get(path, { ...query, cursor: page.nextCursor });
    }
    return items;
  },

  /** The first item of a list that is wanted. It is usually near the start. */
  async find(path, isWanted) {
    let page = await api.get(path, { limit: SHORT_PAGE });
    while (page.hasMore && !page.data.some(isWanted)) {
      page = await api.get(path, { limit: LONGEST_PAGE, cursor: page.nextCursor });
    }
    return page.data.find(isWanted);
  },
};

export function queryString(query) {
  return new URLSearchParams(Object.entries(query).filter(([, value]) => value));
}

export async function signIn(path, body) {
  localStorage.setItem(PROOF, (await request('POST', path, body)).proof);
}

export async function signOut() {
  await request('DELETE', '/session');
  localStorage.removeItem(PROOF);
}
