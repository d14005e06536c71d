// How a screen refers to a resource.

import { api } from './api.js';
import { link } from './ui.js';

const MOST_ASKED = 1000;
/** How long a rename that was made elsewhere can go unseen. */
const KEPT_MS = 60_000;

/**
 * For each id that was asked about, the answer that covers it.
 * @type {Map<string, Promise<Api.Reply<'POST /names'>>>}
 */
const answers = new Map();

export const forgetNames = () => answers.clear();
setInterval(forgetNames, KEPT_MS);

/** @param {string} id */
export const shortId = (id) => id.replace(/_.+(.{6})$/, '_…$1');

/** @param {Api.Named} resource */
export const nameOf = (resource) => resource.name ?? shortId(resource.id);

/**
 * Returns a function from one of these ids to its name.
 * @param {(string | null | undefined)[]} ids
 * @returns {Promise<(id: string) => string>}
 */
export async function namer(ids) {
  const wanted = [...new Set(ids)].flatMap((id) => id ?? []);
  const missing = wanted.filter((id) => !answers.has(id));
  while (missing.length) ask(missing.splice(0, MOST_ASKED));
  const covering = await Promise.all(new Set(wanted.flatMap((id) => answers.get(id) ?? [])));
  const names = new Map(covering.flatMap((answer) => Object.entries(answer)));
  return (id) => names.get(id) ?? shortId(id);
}

/** @param {string[]} ids */
function ask(ids) {
  const answer = api('POST /names', { body: { ids } });
  for (const id of ids) answers.set(id, answer);
  answer.catch(forgetNames);
}

/** @param {string} id */
export const nameOfId = async (id) => (await namer([id]))(id);

/** The id and name of every agent, in the order of their names, so that typing finds one. */
export async function agentDirectory() {
  const collator = new Intl.Collator('en', { numeric: true });
  const agents = await api('GET /names/agents');
  return agents.sort((one, other) => collator.compare(one.name ?? one.id, other.name ?? other.id));
}

/**
 * A link to `/section/id`, if there is an id.
 * @param {string} section
 * @param {string | null | undefined} id
 */
export const idLink = (section, id) => id && link(`/${section}/${id}`, shortId(id));

/**
 * Whom a piece of work is for. Only a person who has signed in is known to be who they are.
 * @param {{ personName?: string | null, onBehalfOf?: string | null }} work
 */
export const askerOf = ({ personName, onBehalfOf }) =>
  personName ? `asked by ${personName}` : onBehalfOf && `for ${onBehalfOf}, says its key`;

/** @type {(name: string, work: { agentId: string, runId: string }) => Child} */
export const agentInRun = (name, { agentId, runId }) => [
  link(`/agents/${agentId}`, name),
  ' in ',
  idLink('runs', runId),
];
