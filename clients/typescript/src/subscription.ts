import { HostError } from "./errors.js";
import { Feed } from "./feed.js";
import type { SessionEvent, Snapshot, SubscriptionOpenResult, Transcript } from "./generated/types.js";
import type { Link } from "./link.js";
import type { StreamOptions } from "./options.js";
import { withWholeQueue } from "./pages.js";
import { applyEvent } from "./snapshot.js";
import { Stream } from "./stream.js";

export interface SubscribeOptions extends StreamOptions {
  /** Where to start. The default is now. */
  transcript?: Transcript;
}

/**
 * Follows one session: every event once and in order, at any pace. A read throws
 * `not_found` if the session was removed, and `host_draining` if the host was shut down.
 */
export class Subscription extends Stream<SessionEvent> {
  #snapshot!: Snapshot;
  #seq = 0;
  #link!: Link;

  /** @internal */
  static async open(link: Link, sessionId: string, { transcript, signal }: SubscribeOptions, outlastShutdown = false): Promise<Subscription> {
    const subscription = new Subscription(link, signal, outlastShutdown);
    subscription.#link = link;
    await subscription.openWhole("subscription.open", { sessionId, transcript }, { paged: true }, async (first) => {
      const { snapshot, afterSeq } = first as SubscriptionOpenResult;
      subscription.#snapshot = await withWholeQueue(link, snapshot, subscription.ended);
      subscription.#seq = afterSeq;
    });
    return subscription;
  }

  /** The session as of the last event read or, while a transcript is still behind that, as of `subscribe`. */
  get snapshot(): Snapshot {
    return this.#snapshot;
  }

  /** The cursor: a subscription with `{ kind: "after", seq }` goes on where this one is. */
  get seq(): number {
    return this.#seq;
  }

  /** @internal Returns a subscription that goes on from the last event read, folds nothing, and is opened by its first read. */
  branch(signal: AbortSignal | undefined): Subscription {
    const branch = new Subscription(this.#link, signal);
    branch.branchFrom(this);
    branch.#snapshot = { ...this.#snapshot, seq: Infinity };
    branch.#seq = this.#seq;
    return branch;
  }

  protected override async read(): Promise<SessionEvent> {
    for (;;) {
      const frame = await this.nextFrame();
      if (!frame) {
        // The new snapshot is ahead of the reader, whose own fold goes on.
        const input = { sessionId: this.#snapshot.session.sessionId, transcript: { kind: "after", seq: this.#seq } };
        await this.open("subscription.open", input, Feed, { omitQueue: true });
      } else if (frame.kind === "subscription.session_event") {
        const { event } = frame;
        if (event.seq !== this.#seq + 1) {
          const message = `the host sent event ${event.seq} after event ${this.#seq}; \`runtime-host ledger verify\` checks the ledger`;
          throw new HostError({ code: "session_damaged", message });
        }
        this.#seq++;
        this.#snapshot = applyEvent(this.#snapshot, event);
        return event;
      }
    }
  }
}
