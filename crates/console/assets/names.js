// How a screen refers to a resource.

import { api } from './api.js';
import { link } from './ui.js';

export const shortId = (id) => id.replace(/_.+(.{6})$/, '_…$1');

export const nameOf = (resource) => resource.name ?? shortId(resource.id);

/** Returns a function from the id of one of these resources to its name. */
export function namer(resources) {
  const names = new Map(resources.map((resource) => [resource.id, resource.name]));
  return (id) => id && (names.get(id) ?? shortId(id));
}

export const agentNamer = async () => namer(await api.all('/agents'));

/** A link to `/section/id`, if there is an id. */
export const idLink = (section, id) => id && link(`/${section}/${id}`, shortId(id));

export const agentInRun = (name, { agentId, runId }) => [
  link(`/agents/${agentId}`, name),
  ' in ',
  idLink('runs', runId),
];
