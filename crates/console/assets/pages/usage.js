import { allOf } from '../api.js';
import { h } from '../dom.js';
import { namer } from '../names.js';
import { card, code, count, header, tabs } from '../ui.js';

/** @typedef {Pick<Api.Usage, 'calls' | 'writes' | 'failures'>} Totals */

const PERIODS = { 7: '7 days', 30: '30 days', 90: '90 days' };
const DAY_MS = 24 * 60 * 60 * 1000;
const MEASURES = /** @type {const} */ ([
  ['calls', 'Calls'],
  ['writes', 'Writes'],
  ['failures', 'Failures'],
]);

/** @param {number} number */
const formatted = (number) => number.toLocaleString('en');

/** @param {Visit} visit */
export async function usagePage({ query: { days: asked = '' } }) {
  const period = Object.hasOwn(PERIODS, asked) ? Number(asked) : 30;
  const first = new Date(Date.now() - (period - 1) * DAY_MS);
  const data = await allOf('GET /v1/usage', { since: first.toISOString() });
  const name = await namer(data.map(({ agentId }) => agentId));
  const total = sum(data);
  const figures = MEASURES.map(([measure, label]) =>
    h('div', {}, h('dt', {}, label), h('dd', {}, formatted(total[measure]))),
  );
  return [
    header('Usage', { lead: 'Tool calls for each day, in UTC.' }),
    tabs('days', String(period), PERIODS),
    card(null, h('dl.figures', {}, figures), chart(first, period, data)),
    data.length > 0 && [table('Agent', data, 'agentId', name), table('Tool', data, 'tool', code)],
  ];
}

/** @param {Totals[]} usage */
function sum(usage = []) {
  /** @param {keyof Totals} measure */
  const of = (measure) => usage.reduce((total, each) => total + each[measure], 0);
  return { calls: of('calls'), writes: of('writes'), failures: of('failures') };
}

/**
 * @param {Date} first
 * @param {number} period
 * @param {Api.Usage[]} usage
 */
function chart(first, period, usage) {
  const byDay = Object.groupBy(usage, ({ day }) => day);
  const days = Array.from({ length: period }, (_, index) => {
    const day = new Date(first.getTime() + index * DAY_MS);
    const label = day.toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
    return { label, ...sum(byDay[day.toISOString().slice(0, 10)]) };
  });
  // A write that was recovered counts on a day of its own, which may have fewer calls.
  const peak = Math.max(1, ...days.flatMap(({ calls, writes }) => [calls, writes]));
  /** @type {(kind: string, amount: number) => Child} */
  const part = (kind, amount) => {
    const element = h(`div.${kind}`);
    element.style.height = `${(100 * Math.max(amount, 0)) / peak}%`;
    return element;
  };
  const bars = days.map(({ label, calls, writes }) => {
    const title = `${label}: ${count(calls, 'call')}, ${count(writes, 'write')}`;
    return h('div', { role: 'img', title }, part('others', calls - writes), part('writes', writes));
  });
  return h(
    'figure.chart',
    {},
    h(
      'figcaption',
      {},
      h('span', {}, formatted(peak)),
      h('span.key.others', {}, 'Other calls'),
      h('span.key.writes', {}, 'Writes'),
    ),
    h('div.bars', {}, bars),
    h('div.axis', {}, h('span', {}, days[0]?.label), h('span', {}, days.at(-1)?.label)),
  );
}

/**
 * @param {string} title
 * @param {Api.Usage[]} usage
 * @param {'agentId' | 'tool'} field
 * @param {(key: string) => Child} show
 */
function table(title, usage, field, show) {
  const groups = [...Map.groupBy(usage, (each) => each[field])]
    .map(([key, group]) => ({ key, ...sum(group) }))
    .sort((one, other) => other.calls - one.calls);
  const body = groups.map((totals) =>
    h(
      'tr',
      {},
      h('th', { scope: 'row' }, show(totals.key)),
      MEASURES.map(([measure]) => h('td', {}, formatted(totals[measure]))),
    ),
  );
  const labels = [title, ...MEASURES.map(([, label]) => label)];
  const head = h(
    'tr',
    {},
    labels.map((label) => h('th', { scope: 'col' }, label)),
  );
  return card(null, h('table', {}, h('thead', {}, head), h('tbody', {}, body)));
}
