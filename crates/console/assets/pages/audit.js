import { queryString } from '../api.js';
import { choices, fieldsOf, form } from '../form.js';
import { feed } from '../live.js';
import { agentDirectory, nameOfId } from '../names.js';
import { go } from '../router.js';
import { badge, code, header } from '../ui.js';

const KINDS = {
  '': 'Everything',
  tool_call: 'Tool calls',
  decision: 'Decisions',
  review: 'Reviews of unknown outcomes',
  run: 'Runs',
  refusal: 'Refused requests',
  configuration: 'Configuration',
};

export async function auditPage(context) {
  const describe = (entry, name) => ({
    title: code(entry.name),
    path: pathOf(entry),
    detail: [
      entry.kind === 'decision' && 'Decision',
      name(entry.agentId ?? entry.resourceId),
      entry.repository,
      entry.errorCode && code(entry.errorCode),
      entry.kind !== 'tool_call' && entry.keyId && `by ${name(entry.keyId)}`,
      entry.decidedBy && `decided by ${name(entry.decidedBy)}`,
    ],
    status: entry.status && badge(entry.status),
    at: entry.createdAt,
  });
  const idsOf = (entry) => [entry.agentId ?? entry.resourceId, entry.keyId, entry.decidedBy];
  const { agentId } = context.query;
  const [entries, chosen] = await Promise.all([
    feed(context, '/audit', describe, 'Nothing matches.', idsOf),
    agentId && nameOfId(agentId).then((name) => ({ [agentId]: name })),
  ]);
  const f = fieldsOf(context.query);
  const filters = form(
    [
      f.select('kind', 'Kind', KINDS),
      f.select(
        'agentId',
        'Agent',
        { '': 'All', ...chosen },
        { more: agentDirectory().then(choices) },
      ),
      f.text('name', 'Tool or change'),
    ],
    { label: 'Filter', style: 'plain', submit: (body) => go(`/audit?${queryString(body)}`) },
  );
  filters.className = 'filters';
  return [
    header('Audit', { lead: 'Every call, refusal, decision and change of configuration.' }),
    filters,
    entries,
  ];
}

function pathOf({ actionId, approvalId, runId }) {
  if (actionId) return `/actions/${actionId}`;
  if (approvalId) return `/approvals/${approvalId}`;
  return runId && `/runs/${runId}`;
}
