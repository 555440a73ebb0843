import type { Caller } from "./caller.js";
import { type ConversationChange, ConversationFold } from "./conversation/index.js";
import type { ConversationTurn, SessionEvent, Snapshot } from "./generated/types.js";
import type { CallOptions, StreamOptions } from "./options.js";
import type { Subscription } from "./subscription.js";

export interface ConversationOptions extends StreamOptions {
  /** How many turns to read at first, and with each `loadEarlier`. The default is 20. */
  pageTurns?: number;
}

/** An event, and what it did to the conversation. Many, such as the queue's, change only the snapshot. */
export interface ConversationUpdate {
  event: SessionEvent;
  changes: ConversationChange[];
}

/** Keeps a session's conversation current, for as long as it is read. It ends as a `Subscription` does. */
export class ConversationFeed implements AsyncIterableIterator<ConversationUpdate> {
  #loading: Promise<unknown> = Promise.resolve();
  #more: boolean;

  /** @internal */
  static async open(client: Caller, sessionId: string, { pageTurns: limit, signal }: ConversationOptions): Promise<ConversationFeed> {
    const page = await client.call("conversation.read", { sessionId, limit }, { signal });
    const fold = new ConversationFold(sessionId);
    fold.load(page);
    const events = await client.subscribe(sessionId, { transcript: { kind: "after", seq: page.seq }, signal });
    return new ConversationFeed(client, events, fold, limit, page.more);
  }

  private constructor(
    private readonly client: Caller,
    private readonly events: Subscription,
    private readonly fold: ConversationFold,
    private readonly pageTurns: number | undefined,
    more: boolean,
  ) {
    this.#more = more;
  }

  /** The conversation as of the last update read, oldest first. What didn't change keeps its identity. */
  get turns(): ConversationTurn[] {
    return this.fold.turns;
  }

  /** Whether there are turns before the first of `turns`. */
  get more(): boolean {
    return this.#more;
  }

  /** The session, its queue and its open questions. */
  get snapshot(): Snapshot {
    return this.events.snapshot;
  }

  /** How many updates are at hand, so that a reader can draw once for many. */
  get buffered(): number {
    return this.events.buffered;
  }

  /** Puts a page of earlier turns before `turns`, if there are any. */
  loadEarlier(options: CallOptions = {}): Promise<void> {
    const loaded = this.#loading.then(async () => {
      if (!this.#more) return;
      const input = { sessionId: this.snapshot.session.sessionId, beforeTurnId: this.turns[0]?.turn.turnId, limit: this.pageTurns };
      const page = await this.client.call("conversation.read", input, options);
      this.fold.load(page);
      this.#more = page.more;
    });
    this.#loading = loaded.catch(() => undefined);
    return loaded;
  }

  async next(): Promise<IteratorResult<ConversationUpdate, undefined>> {
    const read = await this.events.next();
    if (read.done) return read;
    await this.#loading; // the event may close a question on the page that is on its way
    return { done: false, value: { event: read.value, changes: this.fold.apply(read.value) } };
  }

  return(): Promise<IteratorResult<ConversationUpdate, undefined>> {
    this.close();
    return Promise.resolve({ done: true, value: undefined });
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  close(): void {
    this.events.close();
  }
}
