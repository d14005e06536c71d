// Two people's edits of one list. It needs no browser.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

// Node before 20.19 would take these files for CommonJS.
const folder = new URL('../../../crates/console/assets/form/', import.meta.url);
const read = (name) => readFileSync(new URL(name, folder), 'utf8');
const moduleOf = (source) =>
  `data:text/javascript;base64,${Buffer.from(source).toString('base64')}`;
const changes = moduleOf(read('changes.js'));
const { mergeLists } = await import(moduleOf(read('merge.js').replace('./changes.js', changes)));

/** `a1` is the row `a` with the value 1. */
const list = (text) => text.match(/\w\d/g)?.map(([key, value]) => ({ key, value })) ?? [];

// Each row that carries a warning ends in `!`, and a warning for the list stands alone.
for (const [identifiedBy, base, mine, theirs, expected] of [
  ['key', 'a1', 'a1 b1', 'a2', 'a2 b1'],
  ['key', 'a1', 'a2', 'a1 b1', 'a2 b1'],
  ['key', 'a1 b1', 'b1', 'a1 b2', 'b2'],
  ['key', 'a1 b1', 'a1 b2', 'b1', 'b2'],
  ['key', 'a1', 'a1 b1', 'a1 b1', 'a1 b1'],
  ['key', 'a1', 'a2', 'a3', 'a2!'],
  ['key', '', 'a2', 'a3', 'a2!'],
  ['key', 'a1', '', 'a2', 'a2!'],
  ['key', 'a1', 'a2', '', 'a2!'],
  [undefined, 'a1 a1', 'a1 a1 b1', 'a1 a1', 'a1 a1 b1'],
  [undefined, 'a1 b1 c1', 'a1 b2 c1', 'd1 a1 b1 c1', 'd1 a1 b2 c1'],
  [undefined, 'a1 b1', 'b1 a1', 'a1 b1 c1', 'b1 a1 c1'],
  [undefined, 'a1 b1', 'a1 b1 c1', 'b1 a1', 'b1 a1 c1'],
  [undefined, 'a1 b1', 'a2 b1', 'a3 b1', 'a3 a2 b1 !'],
  [undefined, 'a1 b1 c1', 'b1 a1 c1', 'a1 c1 b1', 'b1 a1 c1 !'],
]) {
  const lists = { base: list(base), mine: list(mine), theirs: list(theirs) };
  const { rows, warnings } = mergeLists(lists, identifiedBy);
  const shown = rows.map(
    ({ item, covers, warning }) => item.key + item.value + (warning || covers?.value ? '!' : ''),
  );
  assert.equal([...shown, ...warnings.map(() => '!')].join(' '), expected, `${mine} and ${theirs}`);
}
