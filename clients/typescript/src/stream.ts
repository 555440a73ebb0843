import type { Connection } from "./connection.js";
import { hasCode, HostError, shutDown } from "./errors.js";
import { Feed } from "./feed.js";
import type { ClosedFrame, HostFrame } from "./generated/types.js";
import type { Link } from "./link.js";
import { Start } from "./local.js";
import { readWhole } from "./pages.js";
import { perform } from "./retry.js";
import { Backoff, onAbort } from "./waiting.js";

/** The longest pause between two looks for a host after a shutdown. */
const LOOK_AGAIN_MS = 500;

/**
 * An async iterator that goes on across reconnects, crashes and updates. It is
 * done after `close`, its own or the client's; leaving a `for await` closes it.
 * An error is final.
 */
export abstract class Stream<T> implements AsyncIterableIterator<T> {
  readonly #link: Link;
  readonly #outlastShutdown: boolean;
  readonly #life = new AbortController();
  readonly #stopListening: (() => void)[] = [];
  #feed: Feed | undefined;
  #start = Start.Always;
  #branchedFrom: Connection | undefined;
  #failure: { reason: unknown } | undefined;
  #wake = () => {};
  #lastRead: Promise<unknown> = Promise.resolve();

  /** @internal */
  constructor(link: Link, signal: AbortSignal | undefined, outlastShutdown = false) {
    this.#link = link;
    this.#outlastShutdown = outlastShutdown;
    this.#stopListening.push(
      onAbort(signal, () => this.#end({ reason: signal?.reason })),
      onAbort(link.closed, () => this.close()),
    );
  }

  /** How many items are at hand, so that a reader can draw once for many. */
  get buffered(): number {
    return this.#feed?.length ?? 0;
  }

  /** @internal About what the last item takes in memory. */
  get lastBytes(): number {
    return this.#feed?.lastBytes ?? 0;
  }

  next(): Promise<IteratorResult<T, undefined>> {
    const read = this.#lastRead.then(() => this.#next());
    this.#lastRead = read.catch(() => undefined);
    return read;
  }

  return(): Promise<IteratorResult<T, undefined>> {
    this.close();
    return Promise.resolve({ done: true, value: undefined });
  }

  [Symbol.asyncIterator](): this {
    return this;
  }

  close(): void {
    this.#end(undefined);
  }

  /** @internal Aborts when the stream ends. */
  protected get ended(): AbortSignal {
    return this.#life.signal;
  }

  /** Waits for the next item. */
  protected abstract read(): Promise<T>;

  /** @internal Says whether an error only means that nothing more will come. */
  protected isNaturalEnd?(reason: unknown): boolean;

  /** @internal Has the first feed opened as the other stream's next would be: it starts no host that was shut down. */
  protected branchFrom(other: Stream<T>): void {
    this.#branchedFrom = other.#feed?.connection;
  }

  /** @internal Opens the next feed. */
  protected async open(operation: string, input: Record<string, unknown>, Kind = Feed, paging?: Record<string, unknown>): Promise<unknown> {
    const signal = this.#life.signal;
    const onResult = (result: unknown, connection: Connection) => {
      this.#feed = new Kind(connection, (result as { subscriptionId: string }).subscriptionId, () => this.#wake());
      if (signal.aborted) this.#feed.discard();
    };
    try {
      return await this.#pastShutdowns(() => perform(this.#link, { operation, input, paging, start: this.#start, signal, onResult }));
    } catch (reason) {
      this.#end({ reason });
      throw reason;
    }
  }

  /** @internal Is `open` for a result that comes in pages, whose rest `complete` reads. The feed's frames wait meanwhile. */
  protected async openWhole<R>(
    operation: string,
    input: Record<string, unknown>,
    paging: Record<string, unknown>,
    complete: (first: unknown, link: Link) => Promise<R>,
  ): Promise<R> {
    const read = async () => {
      this.#feed?.discard();
      return complete(await this.open(operation, input, Feed, paging), this.#link);
    };
    try {
      return await this.#pastShutdowns(() => readWhole(this.#link, this.ended, read));
    } catch (reason) {
      this.#end({ reason });
      throw reason;
    }
  }

  /** @internal Waits for the next frame. Undefined means that another feed must be opened. */
  protected async nextFrame(): Promise<HostFrame | undefined> {
    for (;;) {
      this.#life.signal.throwIfAborted();
      const feed = this.#feed;
      const frame = feed?.take();
      if (!feed && this.#branchedFrom) this.#start = this.#branchedFrom.successor;
      if (!feed || frame) return frame;
      if (!feed.spent) {
        await new Promise<void>((resolve) => (this.#wake = resolve));
        continue;
      }
      const { closedBy, connection } = feed;
      feed.discard();
      this.#feed = undefined;
      this.#start = connection.successor;
      const outlasted = this.#outlastShutdown && closedBy?.reason === "host_draining";
      if (closedBy && !closedBy.restarting && !outlasted) throw closedError(closedBy);
      if (closedBy) await Object.assign(new Backoff(), { count: 7 }).wait(this.#life.signal, connection.ended);
      // What could not be read would end the next connection too.
      if (!hasCode(connection.ended.reason, "disconnected")) connection.ended.throwIfAborted();
    }
  }

  /** A stream's first opening is a call like any other, and never waits. */
  async #pastShutdowns<R>(open: () => Promise<R>): Promise<R> {
    for (const pause = new Backoff(LOOK_AGAIN_MS); ; await pause.wait(this.ended)) {
      try {
        return await open();
      } catch (reason) {
        if (!this.#outlastShutdown || this.#start === Start.Always || !hasCode(reason, "host_draining")) throw reason;
      }
    }
  }

  async #next(): Promise<IteratorResult<T, undefined>> {
    try {
      this.#life.signal.throwIfAborted();
      return { done: false, value: await this.read() };
    } catch (reason) {
      this.#end({ reason });
      if (this.#failure && !this.isNaturalEnd?.(this.#failure.reason)) throw this.#failure.reason;
      return { done: true, value: undefined };
    }
  }

  #end(failure: { reason: unknown } | undefined): void {
    if (this.#life.signal.aborted) return;
    this.#failure = failure;
    this.#life.abort(failure ? failure.reason : this.#link.closed.reason);
    for (const stop of this.#stopListening) stop();
    this.#feed?.discard();
    this.#wake();
  }
}

function closedError({ reason, message }: ClosedFrame): HostError {
  if (reason === "host_draining") return shutDown();
  if (reason === "session_removed") return new HostError({ code: "not_found", message: "the session was removed" });
  if (reason === "terminal_ended") return new HostError({ code: "operation_conflict", message: "the terminal has ended" });
  return new HostError({ code: reason, message: `the host ended the subscription: ${message ?? reason}` });
}
