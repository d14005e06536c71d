import { button } from '../action.js';
import { allOf, fileOf, queryString } from '../api.js';
import { h } from '../dom.js';
import { choices } from '../form/fields.js';
import { bodyOf, form } from '../form/form.js';
import { feed } from '../live.js';
import { explain } from '../messages.js';
import { agentDirectory, nameOfId } from '../names.js';
import { go, goAfter } from '../router.js';
import { badge, code, header, notice } from '../ui.js';
import { groundsOf, outcomeBadge } from './outcomes.js';

/** @typedef {Pick<Api.AuditListQuery, 'kind' | 'agentId' | 'personId' | 'name' | 'pageUrl'> & { from?: string, to?: string }} Filters */

const KINDS = {
  '': 'Everything',
  tool_call: 'Tool calls',
  decision: 'Decisions',
  review: 'Reviews of unknown outcomes',
  run: 'Runs',
  refusal: 'Refused requests',
  configuration: 'Configuration',
};

/**
 * An entry never changes, so a state that passes is told as past. Its link shows what is so now.
 * @type {Record<string, string>}
 */
const AT_THE_TIME = {
  awaiting_approval: 'Asked for approval',
  outcome_unknown: 'Outcome not known at the time',
};

/** @param {Visit} visit */
export async function auditPage(visit) {
  const { agentId } = visit.query;
  const [entries, chosen] = await Promise.all([
    feed(visit, 'GET /v1/audit', {
      filters: filtersOf(visit.query),
      describe,
      empty: 'Nothing matches.',
      idsOf: (entry) => [
        entry.agentId ?? entry.resourceId,
        entry.keyId ?? entry.personId,
        entry.decidedBy,
      ],
      // The filter stays, so that one which is refused can be corrected.
    }).catch((/** @type {unknown} */ error) => notice('bad', explain(error))),
    agentId ? nameOfId(agentId).then((name) => ({ [agentId]: name })) : {},
  ]);
  const filter = filterForm(visit.query, chosen);
  /** @type {(route: keyof Api.Routes, extension: string) => () => Promise<void>} */
  const exporter = (route, extension) => async () => {
    const query = /** @type {Visit['query']} */ ({ ...visit.query, ...bodyOf(filter) });
    const file = fileOf(route, filtersOf(query));
    // The list then shows what the file holds.
    const isApplied = queryString(query) === queryString(visit.query);
    const address = () => `/audit?${queryString({ ...query, cursor: null })}`;
    download(await (isApplied ? file : goAfter(file, address)), extension);
  };
  return [
    header('Audit', {
      lead: 'Every call, refusal, decision and change of configuration. An export holds every entry that the filter found.',
      actions: [
        button('Export CSV', exporter('GET /v1/audit/export/csv', 'csv')),
        button('Export JSON Lines', exporter('GET /v1/audit/export', 'jsonl')),
      ],
    }),
    filter,
    entries,
  ];
}

/** @param {Visit['query']} query */
function filtersOf({ from, to, ...others }) {
  return { ...others, cursor: null, since: midnight(from, 0), until: midnight(to, 1) };
}

/**
 * The start of the day that is `daysLater` than `day`, in the reader's time zone. What is no day
 * goes to the gateway as it is, to be refused.
 * @param {string | undefined} day
 * @param {number} daysLater
 */
function midnight(day, daysLater) {
  const date = new Date(`${day ?? ''}T00:00`);
  date.setDate(date.getDate() + daysLater);
  return Number.isNaN(date.getTime()) ? day : date.toISOString();
}

/**
 * @param {Visit['query']} start
 * @param {Record<string, string>} chosenAgent
 */
function filterForm(start, chosenAgent) {
  /** @param {Filters} filters */
  const submit = (filters) => go(`/audit?${queryString(filters)}`);
  const day = { attributes: { type: 'date' } };
  const element = form({
    draft: null,
    start,
    buttons: [{ label: 'Filter', style: 'plain', submit }],
    fields: (f) => [
      f.select('kind', 'Kind', KINDS),
      f.select(
        'agentId',
        'Agent',
        { '': 'All', ...chosenAgent },
        { more: agentDirectory().then(choices) },
      ),
      f.select(
        'personId',
        'Person',
        { '': 'All' },
        { more: allOf('GET /v1/people').then(choices) },
      ),
      f.text('name', 'Tool or change'),
      f.url('pageUrl', 'Page on GitHub', { placeholder: 'https://github.com/acme/app/issues/7' }),
      f.text('from', 'First day', day),
      f.text('to', 'Last day', day),
    ],
  });
  element.classList.add('filters');
  return element;
}

/**
 * @param {Api.AuditEntry} entry
 * @param {(id: string) => string} name
 * @returns {Row}
 */
function describe(entry, name) {
  const { kind, status, errorCode } = entry;
  const asker = entry.runId && entry.personName;
  const actor = entry.actedBy ?? (asker ? null : (entry.keyId ?? entry.personId));
  const past = AT_THE_TIME[status ?? ''];
  const subject = entry.agentId ?? entry.resourceId;
  return {
    title: code(entry.name),
    path: pathOf(entry),
    detail: [
      kind === 'decision' && 'Decision',
      subject && name(subject),
      entry.repository,
      entry.acceptedTools?.join(', '),
      errorCode && code(errorCode),
      asker && `asked by ${asker}`,
      kind !== 'tool_call' && actor && `by ${entry.actedByName ?? name(actor)}`,
      ...groundsOf(entry, name),
    ],
    status: [
      entry.replayed && badge('replayed'),
      past ? badge('past', past) : status && outcomeBadge({ status }, entry.exitCode),
    ],
    at: entry.createdAt,
  };
}

/** @param {Api.AuditEntry} entry */
function pathOf({ actionId, approvalId, runId }) {
  if (actionId) return `/actions/${actionId}`;
  if (approvalId) return `/approvals/${approvalId}`;
  return runId && `/runs/${runId}`;
}

/**
 * @param {Blob} file
 * @param {string} extension
 */
function download(file, extension) {
  const href = URL.createObjectURL(file);
  h('a', { href, download: `novo-audit.${extension}` }).click();
  setTimeout(() => URL.revokeObjectURL(href));
}
