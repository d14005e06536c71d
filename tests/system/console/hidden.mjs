// Holds the console's rule for hidden characters to the cases that the gateway's rule passes.

import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';

const read = (path) => readFileSync(new URL(`../../../crates/${path}`, import.meta.url), 'utf8');
const source = encodeURIComponent(read('console/assets/hidden.js'));
const { splitAtHidden } = await import(`data:text/javascript,${source}`);

const cases = JSON.parse(read('replies/src/text/hidden-cases.json'));
cases.push({ case: 'a CR that ends no line', text: 'a\rb', hidden: ['000D'] });
const code = (character) => character.codePointAt(0).toString(16).toUpperCase().padStart(4, '0');
for (const { case: name, text, hidden } of cases) {
  const pieces = splitAtHidden(text);
  assert.equal(pieces.join(''), text, name);
  assert.deepEqual([...pieces.filter((_, index) => index % 2).join('')].map(code), hidden, name);
}
