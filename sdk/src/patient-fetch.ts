import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';

/**
 * As much of `fetch` as one JSON request needs, without its five-minute limit on waiting for an
 * answer. Only the signal ends the wait.
 */
export async function patientFetch(url: string, init: RequestInit): Promise<Response> {
  const options = {
    method: init.method,
    headers: init.headers as Record<string, string>,
    signal: init.signal ?? undefined,
  };
  try {
    const answer = await new Promise<IncomingMessage>((resolve, reject) => {
      const { request } = new URL(url).protocol === 'https:' ? https : http;
      request(url, options, resolve).on('error', reject).end(init.body);
    });
    const response = new Response((await text(answer)) || null, {
      status: answer.statusCode ?? 0,
      headers: { 'content-type': answer.headers['content-type'] ?? '' },
    });
    return Object.defineProperty(response, 'url', { value: url });
  } catch (cause) {
    init.signal?.throwIfAborted();
    throw new TypeError('fetch failed', { cause });
  }
}
