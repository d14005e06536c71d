// Times tool calls through the built SDK, on the gateway that NOVO_URL names.

import { Novo } from '../../../sdk/dist/index.js';
import { answerEach } from './answer.mjs';

await answerEach(async ({ token, run, call }) => {
  const { runs } = new Novo({ apiKey: token });
  const start = performance.now();
  const result = await runs.callTool(run, call);
  return { millis: performance.now() - start, call: result };
});
