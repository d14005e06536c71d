import type { Request, RequestOptions, Transport } from './transport.js';

/** One page of a list. */
export interface Page<T> {
  object: 'list';
  data: T[];
  hasMore: boolean;
  /** Pass it as `cursor` for the next page. */
  nextCursor: string | null;
}

/** `await` it for the first page, or `for await` it for every item of every page. */
export type Pages<T> = Promise<Page<T>> & AsyncIterable<T>;

/** The base of each group of methods. */
export class Resource {
  constructor(protected readonly transport: Transport) {}

  protected pages<T>(request: Request, options?: RequestOptions): Pages<T> {
    const first = this.transport.json<Page<T>>(request, options);
    const after = (cursor: string) =>
      this.transport.json<Page<T>>({ ...request, query: { ...request.query, cursor } }, options);
    return Object.assign(first, {
      async *[Symbol.asyncIterator]() {
        let page = await first;
        yield* page.data;
        while (page.nextCursor !== null) {
          page = await after(page.nextCursor);
          yield* page.data;
        }
      },
    });
  }
}
