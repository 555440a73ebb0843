import { FEED_BYTES } from "./feed.js";
import type { Entry, PausedBy, SessionEvent } from "./generated/types.js";
import type { Subscription } from "./subscription.js";
import { abortable } from "./waiting.js";

/** An event of a message's turn, or a pause that holds the message up. */
export type RunItem = { event: SessionEvent } | { pausedBy: PausedBy; entry: Entry };

/** One message's part of a shared feed. */
export class RunFeed {
  readonly #items: { item: RunItem | { error: unknown }; bytes: number }[] = [];
  #bytes = 0;
  #own: Subscription | undefined;
  #wake = () => {};

  constructor(
    private readonly closed: AbortSignal,
    private readonly signal: AbortSignal | undefined,
    private readonly leave: () => void,
  ) {}

  get full(): boolean {
    return this.#bytes > FEED_BYTES;
  }

  add(item: RunItem | { error: unknown }, bytes = 0): void {
    this.#items.push({ item, bytes });
    this.#bytes += bytes;
    this.#wake();
  }

  /** Leaves a feed that the run has fallen far behind. After the items at hand it has a subscription of its own. */
  goOnAlone(shared: Subscription): void {
    this.#own = shared.branch(this.signal);
    this.leave();
  }

  async next(): Promise<RunItem> {
    for (;;) {
      this.signal?.throwIfAborted();
      this.closed.throwIfAborted();
      const first = this.#items.shift();
      if (first) {
        this.#bytes -= first.bytes;
        if ("error" in first.item) throw first.item.error;
        return first.item;
      }
      if (this.#own) {
        const { value: event } = await this.#own.next();
        if (event) return { event };
        throw this.closed.reason;
      }
      await abortable(new Promise<void>((resolve) => (this.#wake = resolve)), this.signal);
    }
  }

  close(): void {
    this.#own?.close();
    this.leave();
  }
}
