// How a screen refers to a resource.

import { request } from './api.js';
import { link } from './ui.js';

const MOST_ASKED = 1000;
/** How long a rename that was made elsewhere can go unseen. */
const KEPT_MS = 60_000;

/** For each id that was asked about, the promise of the answer that covers it. */
const answers = new Map();

export const forgetNames = () => answers.clear();
setInterval(forgetNames, KEPT_MS);

export const shortId = (id) => id.replace(/_.+(.{6})$/, '_…$1');

export const nameOf = (resource) => resource.name ?? shortId(resource.id);

/** Returns a function from one of these ids to its name. Only agents and keys have one. */
export async function namer(ids) {
  const wanted = [...new Set(ids)].filter((id) => /^(agent|key)_/.test(id));
  const missing = wanted.filter((id) => !answers.has(id));
  while (missing.length) ask(missing.splice(0, MOST_ASKED));
  const covering = new Set(wanted.map((id) => answers.get(id)));
  const names = Object.assign({}, ...(await Promise.all(covering)));
  return (id) => id && (names[id] ?? shortId(id));
}

function ask(ids) {
  const answer = request('POST', '/names', { ids });
  for (const id of ids) answers.set(id, answer);
  answer.catch(forgetNames);
}

export const nameOfId = async (id) => (await namer([id]))(id);

/** The id and name of every agent, in the order of their names, so that typing finds one. */
export async function agentDirectory() {
  const { compare } = new Intl.Collator('en', { numeric: true });
  const agents = await request('GET', '/names/agents');
  return agents.sort((one, other) => compare(one.name ?? one.id, other.name ?? other.id));
}

/** A link to `/section/id`, if there is an id. */
export const idLink = (section, id) => id && link(`/${section}/${id}`, shortId(id));

export const agentInRun = (name, { agentId, runId }) => [
  link(`/agents/${agentId}`, name),
  ' in ',
  idLink('runs', runId),
];
