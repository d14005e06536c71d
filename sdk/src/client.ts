import { Approvals } from './approvals.js';
import { Resources } from './generated/resources.js';
import { Runs } from './runs.js';
import { type NovoOptions, Transport } from './transport.js';

/** One gateway, as one key or run token sees it. */
export class Novo extends Resources {
  override readonly approvals = new Approvals(this.transport);
  override readonly runs = new Runs(this.transport);

  constructor(options: NovoOptions = {}) {
    super(new Transport(options));
  }
}
