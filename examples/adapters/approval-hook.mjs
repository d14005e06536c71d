// An approval hook: comments pass, deletions are denied, and a person decides the rest.
//
//   NOVO_SIGNING_SECRET=... node approval-hook.mjs
import { serveCallbacks } from './callbacks.mjs';

serveCallbacks(({ tool }) => {
  if (/delete/i.test(tool)) return { decision: 'deny', reason: 'Agents do not delete things here.' };
  if (/comment/i.test(tool)) return { decision: 'approve' };
  return { decision: 'pause' };
});
