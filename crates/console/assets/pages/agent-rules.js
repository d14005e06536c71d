// An agent's rules: their fields, presets to start from, and a trial on its recent calls.

import { button } from '../action.js';
import { api } from '../api.js';
import { closeDialogs, dialog } from '../dialog.js';
import { OMIT, pair } from '../form/fields.js';
import { checkButton } from '../form/form.js';
import { later } from '../live.js';
import { badge, code, humanized, muted, rows } from '../ui.js';
import { ruleInWords } from './outcomes.js';

/** @typedef {import('../form/list.js').Items<Api.Rule>} Rules */

const CONSEQUENCES = { ask: 'Ask for approval', allow: 'Allow', deny: 'Deny' };

/** @type {Record<Api.TriedCall['outcome'], [status: string, label: string]>} */
const OUTCOMES = {
  allow: ['approved', 'Allow'],
  ask: ['pending', 'Ask'],
  deny: ['denied', 'Deny'],
  no_match: ['', 'No match'],
  unknown: ['', 'Cannot tell'],
};

/**
 * @param {import('./agent-form.js').AgentFields} f
 * @param {string | undefined} agentId A new agent has none, and no calls to try rules on.
 */
export function ruleFields(f, agentId) {
  return f.list(
    'rules',
    'Rules',
    'Add a rule',
    (row) => [
      row.lines('tools', 'For these tools', {
        empty: OMIT,
        placeholder: 'Every tool',
        attributes: { rows: 1 },
      }),
      row.area('when', 'When', {
        empty: OMIT,
        placeholder: 'Always',
        attributes: { rows: 1, class: 'mono' },
      }),
      pair(
        row.select('then', 'Then', CONSEQUENCES),
        row.text('reason', 'Because', { empty: OMIT }),
      ),
    ],
    {
      isOrdered: true,
      hint:
        'The first rule that matches decides a call, reads included. With none, the approval settings do. ' +
        'Tools go one on each line, and may hold `*`. A condition is CEL over `tool`, `effect`, ' +
        "`input`, `repository`, `files`, `owned` and `person`, such as `owned && effect == 'write'`",
      actions: (rules) => [
        button('Add a preset', () => offerPresets(rules)),
        agentId && checkButton('Try on recent calls', () => trial(agentId, rules.read())),
      ],
    },
  );
}

/** @param {Rules} rules */
function offerPresets(rules) {
  /** @param {Api.RulePreset} preset */
  const add = ({ rules: added }) => {
    /** @param {Api.Rule} rule */
    const allows = ({ then }) => then === 'allow';
    // One that only holds calls back would do nothing below a rule that lets them through.
    const place = added.some(allows) ? -1 : rules.read().findIndex(allows);
    closeDialogs();
    rules.insert(added, place < 0 ? undefined : place);
  };
  const load = async () =>
    rows((await api('GET /v1/rule-presets')).data, (preset) => ({
      title: preset.name,
      detail: [preset.description],
      actions: button('Add its rules', () => add(preset)),
    }));
  dialog('Presets', later('Loading them…', load));
}

/**
 * @param {string} id
 * @param {Api.Rule[]} rules
 */
async function trial(id, rules) {
  const { data } = await api('POST /v1/agents/{id}/try-rules', { id, body: { rules } });
  dialog(
    'What these rules would do',
    muted('Nothing was saved or sent. Where no rule matches, the approval settings decide.'),
    rows(
      data,
      ({ tool, repository, status, outcome, rule, createdAt }) => ({
        title: code(tool),
        detail: [
          repository,
          status && `was ${humanized(status).toLowerCase()}`,
          rule && ruleInWords(rule),
          outcome === 'unknown' && 'a rule reads a fact that is not on record',
        ],
        status: badge(...OUTCOMES[outcome]),
        at: createdAt,
      }),
      'The rules are valid. This agent has no recent calls to try them on.',
    ),
  );
}
