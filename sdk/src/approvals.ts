import { ApprovalsResource } from './generated/resources.js';
import type { Approval } from './generated/types.js';
import { backoffMs, pause, type RequestOptions } from './transport.js';

const LONGEST_POLL_MS = 2000;

export class Approvals extends ApprovalsResource {
  /**
   * Wait until an approval is approved, denied or expired. It needs an approver or admin key; an
   * agent waits with `runs.callToolAndWait`.
   */
  async wait(id: string, options: RequestOptions = {}): Promise<Approval> {
    for (let polls = 0; ; polls++) {
      const approval = await this.get(id, options);
      if (approval.status !== 'pending') return approval;
      await pause(Math.min(backoffMs(polls), LONGEST_POLL_MS), options.signal);
    }
  }
}
