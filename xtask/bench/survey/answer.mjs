// The survey's side of a pipe: one request on each line of input, one answer on each of output.

import { createInterface } from 'node:readline';

export async function answerEach(handle) {
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, params } = JSON.parse(line);
    console.log(JSON.stringify({ id, ...(await handle(params)) }));
  }
}
