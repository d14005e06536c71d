import { api } from '../api.js';
import { h } from '../dom.js';
import { namer } from '../names.js';
import { card, code, count, header, tabs } from '../ui.js';

const PERIODS = { 7: '7 days', 30: '30 days', 90: '90 days' };
const DAY_MS = 24 * 60 * 60 * 1000;
const MEASURES = { calls: 'Calls', writes: 'Writes', failures: 'Failures' };

const formatted = (number) => number.toLocaleString('en');

export async function usagePage({ query }) {
  const period = Object.hasOwn(PERIODS, query.days) ? query.days : '30';
  const days = Array.from(
    { length: period },
    (_, index) => new Date(Date.now() - (period - 1 - index) * DAY_MS),
  );
  const data = await api.all('/usage', { since: days[0].toISOString() });
  const name = await namer(data.map(({ agentId }) => agentId));
  const total = sum(data);
  const figure = ([measure, label]) =>
    h('div', {}, h('dt', {}, label), h('dd', {}, formatted(total[measure])));
  return [
    header('Usage', { lead: 'Tool calls for each day, in UTC.' }),
    tabs('days', period, PERIODS),
    card(null, h('dl.figures', {}, Object.entries(MEASURES).map(figure)), chart(days, data)),
    data.length > 0 && [table('Agent', data, 'agentId', name), table('Tool', data, 'tool', code)],
  ];
}

function sum(usage = []) {
  const of = (measure) => [measure, usage.reduce((total, each) => total + each[measure], 0)];
  return Object.fromEntries(Object.keys(MEASURES).map(of));
}

function chart(days, usage) {
  const byDay = Object.groupBy(usage, ({ day }) => day);
  const totals = days.map((day) => sum(byDay[day.toISOString().slice(0, 10)]));
  const peak = Math.max(1, ...totals.map(({ calls }) => calls));
  const label = (day) =>
    day.toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
  const part = (kind, amount) => {
    const element = h(`div.${kind}`);
    element.style.height = `${(100 * amount) / peak}%`;
    return element;
  };
  const bar = ({ calls, writes }, index) => {
    const title = `${label(days[index])}: ${count(calls, 'call')}, ${count(writes, 'write')}`;
    return h('div', { role: 'img', title }, part('others', calls - writes), part('writes', writes));
  };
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
    h('div.bars', {}, totals.map(bar)),
    h('div.axis', {}, h('span', {}, label(days[0])), h('span', {}, label(days.at(-1)))),
  );
}

function table(title, usage, field, show) {
  const groups = Object.entries(Object.groupBy(usage, (each) => each[field])).map(
    ([key, group]) => [key, sum(group)],
  );
  groups.sort(([, one], [, other]) => other.calls - one.calls);
  const row = ([key, totals]) =>
    h(
      'tr',
      {},
      h('th', { scope: 'row' }, show(key)),
      Object.values(totals).map((number) => h('td', {}, formatted(number))),
    );
  const head = h(
    'tr',
    {},
    [title, ...Object.values(MEASURES)].map((label) => h('th', { scope: 'col' }, label)),
  );
  return card(null, h('table', {}, h('thead', {}, head), h('tbody', {}, groups.map(row))));
}
