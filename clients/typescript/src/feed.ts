import type { Connection } from "./connection.js";
import type { ClosedFrame, HostFrame } from "./generated/types.js";
import { onAbort } from "./waiting.js";

/** What a stream holds for a reader that is behind. */
export const FEED_BYTES = 4 << 20;
/** About what a decoded frame takes beyond its bytes on the wire. */
const FRAME_OVERHEAD = 256;

/**
 * The frames of one subscription on one connection. When it is full it is closed
 * at the host, and its reader later opens another: the ledger is the real buffer.
 */
export class Feed {
  closedBy: ClosedFrame | undefined;
  /** What the frame that was taken last counted for. */
  lastBytes = 0;
  #frames: { frame: HostFrame; bytes: number }[] = [];
  #bytes = 0;
  #unsubscribed = false;
  readonly #stopListening: () => void;

  constructor(
    readonly connection: Connection,
    private readonly id: string,
    private readonly wake: () => void,
  ) {
    this.#stopListening = onAbort(connection.ended, wake);
    connection.receivers.set(id, (frame, bytes) => {
      if (frame.kind !== "subscription.closed") return this.receive(frame, bytes);
      this.closedBy = frame;
      wake();
    });
  }

  get length(): number {
    return this.#frames.length;
  }

  /** No more frames will come. */
  get spent(): boolean {
    return this.#unsubscribed || this.closedBy !== undefined || this.connection.ended.aborted;
  }

  take(): HostFrame | undefined {
    const first = this.#frames.shift();
    this.lastBytes = first ? first.bytes + FRAME_OVERHEAD : 0;
    this.#bytes -= this.lastBytes;
    return first?.frame;
  }

  discard(): void {
    this.#frames = [];
    this.#stopListening();
    this.connection.unsubscribe(this.id);
  }

  protected get full(): boolean {
    return this.#bytes > FEED_BYTES;
  }

  protected receive(frame: HostFrame, bytes: number): void {
    this.hold(frame, bytes);
    this.#unsubscribed = this.full;
    if (this.full) this.connection.unsubscribe(this.id);
  }

  protected hold(frame: HostFrame, bytes: number): void {
    this.#frames.push({ frame, bytes });
    this.#bytes += bytes + FRAME_OVERHEAD;
    this.wake();
  }
}
