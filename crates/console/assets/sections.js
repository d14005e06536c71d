// The console's screens, in the order of the menu.

import { actionPage, actionsPage } from './pages/actions.js';
import { adaptersPage } from './pages/adapters.js';
import { agentPage, agentsPage } from './pages/agents.js';
import { approvalPage } from './pages/approvals.js';
import { auditPage } from './pages/audit.js';
import { connectionPage, connectionsPage } from './pages/connections.js';
import { inboxPage } from './pages/inbox.js';
import { keysPage } from './pages/keys.js';
import { notifiersPage } from './pages/notifiers.js';
import { peoplePage } from './pages/people.js';
import { runPage, runsPage } from './pages/runs.js';
import { setupPage } from './pages/setup.js';
import { tokensPage } from './pages/tokens.js';
import { usagePage } from './pages/usage.js';

/**
 * @typedef {object} Section
 * @property {string} group
 * @property {string} label
 * @property {(visit: Visit) => Promise<Child>} list Draws `/NAME`.
 * @property {(visit: Visit) => Promise<Child>} [item] Draws `/NAME/ID`.
 * @property {[Api.ListRoute, string]} [waiting] The list and the status that the menu counts.
 * @property {Api.PersonRole} [least] The least role that has it, if that is not admin.
 * @property {boolean} [isPersonal] It shows a person's own things, so an approver's key has no use for it.
 */

/** @type {Record<string, Section>} */
const SECTIONS = {
  approvals: {
    group: 'Work',
    label: 'Approvals',
    list: inboxPage,
    item: approvalPage,
    waiting: ['GET /v1/approvals/summaries', 'pending'],
    least: 'member',
  },
  runs: {
    group: 'Work',
    label: 'Runs',
    list: runsPage,
    item: runPage,
    least: 'member',
    isPersonal: true,
  },
  actions: {
    group: 'Work',
    label: 'Journal',
    list: actionsPage,
    item: actionPage,
    waiting: ['GET /v1/actions', 'outcome_unknown'],
  },
  agents: { group: 'Access', label: 'Agents', list: agentsPage, item: agentPage },
  connections: {
    group: 'Access',
    label: 'Connections',
    list: connectionsPage,
    item: connectionPage,
  },
  adapters: { group: 'Access', label: 'Adapters', list: adaptersPage },
  people: { group: 'Access', label: 'People', list: peoplePage },
  tokens: { group: 'Access', label: 'Tokens', list: tokensPage, least: 'member', isPersonal: true },
  keys: { group: 'Access', label: 'Keys', list: keysPage },
  notifiers: { group: 'Organization', label: 'Notifiers', list: notifiersPage },
  audit: { group: 'Organization', label: 'Audit', list: auditPage },
  usage: { group: 'Organization', label: 'Usage', list: usagePage },
  setup: { group: 'Organization', label: 'Set up', list: setupPage, item: setupPage },
};

const ROLES = ['member', 'approver', 'admin'];

/** @param {Visit['session']} session */
export function sectionsOf({ role, person, isAdmin }) {
  const open = Object.entries(SECTIONS).filter(
    ([, { least = 'admin', isPersonal }]) =>
      ROLES.indexOf(role) >= ROLES.indexOf(least) && (!isPersonal || person !== null || isAdmin),
  );
  return new Map(open);
}
