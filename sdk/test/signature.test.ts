import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { test } from 'node:test';

import { NovoError, type Verification, verifyNovoSignature, type VerifyOptions } from 'novoagents';

type Vector = VerifyOptions & { name: string; rawBody: string; result: Verification };

const file = new URL('../../../crates/signing/callback-vectors.json', import.meta.url);
const vectors = JSON.parse(readFileSync(file, 'utf8')) as Vector[];
const valid = vectors.find(({ result }) => result.valid) ?? assert.fail('no valid vector');

for (const { name, result, ...options } of vectors) {
  test(`the published vector "${name}" gives its result`, () => {
    assert.deepEqual(verifyNovoSignature(options), result);
    assert.deepEqual(
      verifyNovoSignature({ ...options, rawBody: Buffer.from(options.rawBody) }),
      result,
    );
  });
}

test('a missing header is invalid', () => {
  assert.equal(
    verifyNovoSignature({ ...valid, signatureHeader: null }).reason,
    'signature_header_invalid',
  );
});

test('an empty secret is refused', () => {
  assert.throws(() => verifyNovoSignature({ ...valid, secret: '' }), NovoError);
});

test('a tolerance that is not a number lets nothing pass', () => {
  assert.equal(verifyNovoSignature({ ...valid, toleranceSeconds: NaN }).valid, false);
});
