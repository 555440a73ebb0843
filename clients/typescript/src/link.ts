import { setMaxListeners } from "node:events";
import { findBinary, isNewer, versionOf } from "./binary.js";
import { Connection } from "./connection.js";
import { ClientError, hasCode, shutDown } from "./errors.js";
import { FEATURE_RESTART } from "./generated/constants.js";
import { Hold } from "./hold.js";
import { LocalRoot, Start } from "./local.js";
import type { ConnectOptions } from "./options.js";
import { enclosingSession } from "./root.js";
import { CommandFailure, lost, openCommand, type Transport } from "./transport.js";
import { abortable, Backoff, onAbort } from "./waiting.js";

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** The connection to a root's host, whichever process that is at the moment. */
export class Link {
  /** Is undefined over a command. */
  readonly local: LocalRoot | undefined;
  readonly hold: Hold;
  /** The latest connection, which may have ended. Is set by `open`. */
  latest!: Connection;

  readonly #life = new AbortController();
  #attempt: { start: Start; result: Promise<Connection> } | undefined;
  #version: string | undefined;

  private constructor(private readonly options: ConnectOptions) {
    setMaxListeners(0, this.closed);
    this.hold = new Hold(options.hold);
    this.local = options.command ? undefined : new LocalRoot(options, this.hold);
    this.#version = options.version;
  }

  static async open(options: ConnectOptions): Promise<Link> {
    const link = new Link(options);
    await link.#establish(Start.Always, options.signal, false);
    return link;
  }

  get closed(): AbortSignal {
    return this.#life.signal;
  }

  get outlastShutdown(): boolean {
    return this.options.outlastShutdown ?? false;
  }

  /** Returns the live connection, making a new one if need be. All who need one share an attempt. */
  async connection(start: Start, signal: AbortSignal | undefined): Promise<Connection> {
    for (;;) {
      signal?.throwIfAborted();
      this.closed.throwIfAborted();
      if (!this.latest.ended.aborted) return this.latest;
      const attempt = (this.#attempt ??= {
        start,
        result: this.#establish(start, this.closed, true).finally(() => (this.#attempt = undefined)),
      });
      try {
        return await abortable(attempt.result, signal);
      } catch (error) {
        if (attempt.start >= start) throw error;
      }
    }
  }

  /** Asks a host that is older than the binary to hand over to it, and reports whether it asked. */
  async update(connection: Connection, signal = this.closed): Promise<boolean> {
    if (!this.local) throw new ClientError("incompatible", "a host that is reached through a command must be updated on its own machine");
    const binary = findBinary(this.options.binary);
    const { version, features, hostEpoch } = connection.host;
    if (!isNewer((this.#version ??= await versionOf(binary, signal)), version)) return false;
    if (!features.includes(FEATURE_RESTART)) {
      throw new ClientError("incompatible", `the host (version ${version}) can't hand over; shut it down instead`);
    }
    await connection.request("host.restart", { binary, onlyIfNewer: true, originHostEpoch: hostEpoch }, signal);
    connection.handsOver = true;
    return true;
  }

  /** Opens a second link to the same root, which neither updates the host nor reports its connections. */
  sibling(signal: AbortSignal | undefined): Promise<Link> {
    const hold = this.options.hold === "never" ? "never" : "briefly"; // nobody would release it
    return Link.open({ ...this.options, root: this.local?.path, signal, hold, update: false, onConnect: undefined, onDisconnect: undefined });
  }

  close(): void {
    this.#life.abort(new ClientError("closed", "the client was closed"));
    this.latest.close(this.closed.reason as Error);
    this.hold.letGo();
  }

  async #establish(start: Start, signal: AbortSignal | undefined, again: boolean): Promise<Connection> {
    const { connectTimeoutMs = 60_000, spawn, update, onConnect, onDisconnect } = this.options;
    const effort = new AbortController();
    let why = this.local ? `a process holds ${this.local.path} but doesn't answer` : "the command brought no answer";
    if (this.local && enclosingSession(this.local.path)) why = `no host answers on ${this.local.path}, and one started inside a turn would end with it; start one from outside`;
    const giveUp = () => effort.abort(lost(`${why} (tried for ${connectTimeoutMs} ms)`));
    const timer = setTimeout(giveUp, Math.min(connectTimeoutMs, LONGEST_TIMER_MS));
    const stopListening = onAbort(signal, () => effort.abort(signal?.reason));
    let connection: Connection | undefined;
    try {
      for (const pause = new Backoff(); !connection; ) {
        try {
          connection = await Connection.greet(await this.#dial(start, effort.signal), this.options.name, effort.signal);
        } catch (error) {
          // A host that is just exiting hangs up on those that it hasn't greeted. A
          // command that has worked before is a link that may come back, not a mistake.
          const mistake = !again && !this.local && (error instanceof CommandFailure || pause.count === 3);
          if (!hasCode(error, "disconnected") || mistake) throw error;
          why = error.message.replace(lost("").message, "");
          await pause.wait(effort.signal);
        }
      }
      if (this.local && spawn !== false && update !== false) {
        await this.update(connection, effort.signal).catch(() => undefined); // the old host still serves
      }
    } finally {
      clearTimeout(timer);
      stopListening();
      this.hold.connected(connection !== undefined && !signal?.aborted);
    }
    if (signal?.aborted) connection.close(signal.reason as Error);
    signal?.throwIfAborted();

    // The callbacks run on their own, so that one that throws fails no call.
    const { host, ended } = (this.latest = connection);
    queueMicrotask(() => onConnect?.(host));
    onAbort(ended, () => {
      if (!this.closed.aborted) queueMicrotask(() => onDisconnect?.(ended.reason as Error));
    });
    return connection;
  }

  async #dial(start: Start, signal: AbortSignal): Promise<Transport> {
    signal.throwIfAborted();
    if (this.local) return this.local.reach(start, signal);
    if (start === Start.Never || !this.options.command) throw shutDown(); // the command would start a host
    return openCommand(this.options.command);
  }
}
