// The examples' verifier gives the published result for each test vector.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { verifyNovoSignature } from '../../../../../examples/adapters/callbacks.mjs';

const file = new URL('../../../../../crates/signing/callback-vectors.json', import.meta.url);
for (const vector of JSON.parse(readFileSync(file))) {
  assert.deepEqual(verifyNovoSignature(vector), vector.result, vector.name);
}
