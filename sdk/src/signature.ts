import { createHmac, timingSafeEqual } from 'node:crypto';

import { NovoError } from './errors.js';

const DEFAULT_TOLERANCE_SECONDS = 300;
/** A sender uses two at most. The limit bounds the work that a stranger's header can cause. */
const MAX_SIGNATURES = 8;

export interface VerifyOptions {
  /** The body exactly as it arrived, before any parsing. */
  rawBody: string | Uint8Array;
  /** The value of `Novo-Signature`. */
  signatureHeader: string | null | undefined;
  secret: string;
  /** How far the timestamp may lie from `now`, either way. The default is 300. */
  toleranceSeconds?: number;
  /** In Unix seconds. The default is this machine's clock. */
  now?: number;
}

export type SignatureFailure =
  'signature_header_invalid' | 'timestamp_outside_tolerance' | 'signature_mismatch';

export type Verification =
  { valid: true; reason?: undefined } | { valid: false; reason: SignatureFailure };

/** Checks that a callback came from the gateway, and lately. It compares in constant time. */
export function verifyNovoSignature(options: VerifyOptions): Verification {
  const { rawBody, secret, toleranceSeconds = DEFAULT_TOLERANCE_SECONDS } = options;
  // Anyone can sign with an empty key, which is what an unset variable would give.
  if (!secret) throw new NovoError("`secret` is empty. Pass the adapter's signing secret");

  const header = parseHeader(options.signatureHeader ?? '');
  if (!header) return { valid: false, reason: 'signature_header_invalid' };
  const now = options.now ?? Math.floor(Date.now() / 1000);
  const isRecent = Math.abs(Number(header.timestamp) - now) <= toleranceSeconds;
  if (!isRecent) return { valid: false, reason: 'timestamp_outside_tolerance' };

  const expected = createHmac('sha256', secret)
    .update(`${header.timestamp}.`)
    .update(rawBody)
    .digest();
  return header.signatures.some((each) => timingSafeEqual(Buffer.from(each, 'hex'), expected))
    ? { valid: true }
    : { valid: false, reason: 'signature_mismatch' };
}

/** Parts with other names are passed over, which leaves room for a later scheme. */
function parseHeader(header: string): { timestamp: string; signatures: string[] } | undefined {
  const parts = header.split(',').map((part) => part.trim());
  const valuesOf = (prefix: string) =>
    parts.filter((part) => part.startsWith(prefix)).map((part) => part.slice(prefix.length));
  const [timestamp = '', ...others] = valuesOf('t=');
  const signatures = valuesOf('v1=');
  const isWellFormed =
    parts.every((part) => part.includes('=')) &&
    others.length === 0 &&
    /^\d+$/.test(timestamp) &&
    Number.isSafeInteger(Number(timestamp)) &&
    signatures.length >= 1 &&
    signatures.length <= MAX_SIGNATURES &&
    signatures.every((signature) => /^[0-9a-f]{64}$/i.test(signature));
  return isWellFormed ? { timestamp, signatures } : undefined;
}
