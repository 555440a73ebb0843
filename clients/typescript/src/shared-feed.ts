// One subscription for all the runs that wait on a session. With one each, every run would be sent the events of every other.

import type { Connection } from "./connection.js";
import { ClientError } from "./errors.js";
import type { SessionEvent, Transcript } from "./generated/types.js";
import type { Link } from "./link.js";
import { RunFeed } from "./run-feed.js";
import { Subscription } from "./subscription.js";
import { abortable } from "./waiting.js";

/** A client's shared feeds. */
export class SharedFeeds {
  readonly #bySession = new Map<string, SharedFeed>();

  constructor(private readonly link: Link) {}

  /** Resolves once all that becomes of a message will be seen: if it was sent before, from the ledger's start. It must be closed. */
  async follow(sessionId: string, messageId: string, sentBefore: boolean, signal: AbortSignal | undefined): Promise<RunFeed> {
    signal?.throwIfAborted();
    const shared = sentBefore ? new SharedFeed(this.link, sessionId, { kind: "after", seq: 0 }) : this.#current(sessionId);
    const run = shared.join(messageId, signal);
    try {
      await abortable(shared.opened, signal);
      return run;
    } catch (error) {
      run.close();
      throw error;
    }
  }

  #current(sessionId: string): SharedFeed {
    const known = this.#bySession.get(sessionId);
    if (known?.joinable) return known;
    const shared: SharedFeed = new SharedFeed(this.link, sessionId, undefined, () => {
      if (this.#bySession.get(sessionId) === shared) this.#bySession.delete(sessionId);
    });
    this.#bySession.set(sessionId, shared);
    return shared;
  }
}

/** Hands each event to the runs that it concerns. It never waits for one. */
class SharedFeed {
  readonly opened: Promise<Subscription>;
  readonly #life = new AbortController();
  readonly #members = new Set<RunFeed>();
  /** By the id of a message that no turn has taken. */
  readonly #waiting = new Map<string, Set<RunFeed>>();
  /** By the turn that is on. */
  #taken = new Set<RunFeed>();
  /** Who knows of the pause that is on, if one is. */
  #told: WeakSet<RunFeed> | undefined;
  #connection: Connection | undefined;

  constructor(
    private readonly link: Link,
    sessionId: string,
    transcript: Transcript | undefined,
    private readonly onEnd?: () => void,
  ) {
    this.opened = Subscription.open(link, sessionId, { transcript, signal: this.#life.signal });
    this.#read().catch((error: unknown) => {
      this.#end();
      for (const run of this.#members) run.add({ error });
    });
  }

  /** One whose connection has ended may be about to fail, by a shutdown that came before a new run. */
  get joinable(): boolean {
    return !this.#connection?.ended.aborted;
  }

  join(messageId: string, signal: AbortSignal | undefined): RunFeed {
    const run: RunFeed = new RunFeed(this.link.closed, signal, () => this.#leave(run, messageId));
    this.#members.add(run);
    this.#waiting.set(messageId, (this.#waiting.get(messageId) ?? new Set()).add(run));
    return run;
  }

  #leave(run: RunFeed, messageId: string): void {
    const same = this.#waiting.get(messageId);
    if (same?.delete(run) && same.size === 0) this.#waiting.delete(messageId);
    this.#taken.delete(run);
    if (this.#members.delete(run) && this.#members.size === 0) this.#end();
  }

  #end(): void {
    this.#life.abort();
    this.onEnd?.();
  }

  async #read(): Promise<never> {
    const events = await this.opened;
    this.#connection = this.link.latest;
    for await (const event of events) {
      this.#route(events, event);
      this.#tellPause(events, event);
    }
    throw new ClientError("closed", "the client was closed");
  }

  #take(messageId: string): Set<RunFeed> {
    const runs = this.#waiting.get(messageId) ?? new Set();
    this.#waiting.delete(messageId);
    return runs;
  }

  #route(events: Subscription, event: SessionEvent): void {
    if (event.type === "turn_admitted") this.#taken = this.#take(event.userMessageId);
    if (event.type === "steering_message") for (const run of this.#take(event.messageId)) this.#taken.add(run);
    if (event.type === "queue_retracted") {
      for (const run of event.retracted.flatMap(({ messageId }) => [...this.#take(messageId)])) {
        run.add({ error: new ClientError("retracted", "the message was retracted before it ran") });
      }
    }
    for (const run of this.#taken) {
      run.add({ event }, events.lastBytes);
      if (event.type === "turn_ended") this.#taken.delete(run);
      else if (run.full) run.goOnAlone(events);
    }
  }

  /** Tells each run, once for each pause, that its message waits in a paused queue. */
  #tellPause(events: Subscription, event: SessionEvent): void {
    const { pausedBy, followup } = events.snapshot.queue;
    if (!pausedBy) this.#told = undefined;
    if (!pausedBy || events.seq < events.snapshot.seq) return;
    let entries = followup;
    // Within a pause, an entry becomes a follow-up by being queued, or by a new order that names steering.
    if (this.#told && event.type !== "queue_reordered") {
      if (event.type !== "message_queued") return;
      if (followup.at(-1)?.messageId === event.messageId) entries = followup.slice(-1);
    }
    const told = (this.#told ??= new WeakSet());
    for (const entry of entries) {
      for (const run of this.#waiting.get(entry.messageId) ?? []) {
        if (!told.has(run)) run.add({ pausedBy, entry });
        told.add(run);
      }
    }
  }
}
