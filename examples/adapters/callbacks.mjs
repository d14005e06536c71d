// What the three examples share: a server that accepts only callbacks that Novo signed.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { createServer } from 'node:http';

const TOLERANCE_SECONDS = 300;
const MAX_BODY_BYTES = 32 * 1024 * 1024;

export function verifyNovoSignature({ rawBody, signatureHeader, secret, now = Date.now() / 1000 }) {
  const fields = (signatureHeader ?? '').split(',').map((field) => field.trim().split('='));
  const values = (name) => fields.filter(([key]) => key === name).map(([, value]) => value);
  const [timestamps, signatures] = [values('t'), values('v1')];
  const isWellFormed =
    timestamps.length === 1 &&
    /^\d+$/.test(timestamps[0]) &&
    signatures.length > 0 &&
    signatures.every((signature) => /^[0-9a-f]{64}$/i.test(signature));
  if (!isWellFormed) return { valid: false, reason: 'signature_header_invalid' };
  if (Math.abs(now - Number(timestamps[0])) > TOLERANCE_SECONDS) {
    return { valid: false, reason: 'timestamp_outside_tolerance' };
  }
  const expected = createHmac('sha256', secret).update(`${timestamps[0]}.`).update(rawBody).digest();
  const matches = signatures.some((signature) => timingSafeEqual(Buffer.from(signature, 'hex'), expected));
  return matches ? { valid: true } : { valid: false, reason: 'signature_mismatch' };
}

// Answers each signed callback with what `handle` returns, and prints the URL to register.
export function serveCallbacks(handle) {
  const secret = process.env.NOVO_SIGNING_SECRET;
  if (!secret) throw new Error('Set NOVO_SIGNING_SECRET to the secret that you register.');

  async function answer(request) {
    if (!(Number(request.headers['content-length']) <= MAX_BODY_BYTES)) return [413, {}];
    const rawBody = Buffer.concat(await request.toArray());
    const signatureHeader = request.headers['novo-signature'];
    const { valid, reason } = verifyNovoSignature({ rawBody, signatureHeader, secret });
    return valid ? [200, await handle(JSON.parse(rawBody))] : [401, { error: { message: reason } }];
  }

  const server = createServer(async (request, response) => {
    const [status, body] = await answer(request).catch((error) => {
      console.error(error);
      return [500, {}];
    });
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  server.listen(Number(process.env.PORT ?? 0), '127.0.0.1', () => {
    console.log(`http://127.0.0.1:${server.address().port}`);
  });
}
