import type { Arguments, Input, Operation, Result } from "./call.js";
import { ConversationFeed, type ConversationOptions } from "./conversation-feed.js";
import { type EnsureOptions, ensureSession } from "./ensure.js";
import { MAX_IN_FLIGHT } from "./generated/constants.js";
import type { AcceptedFrame, Session, SessionEvent, Snapshot, Turn } from "./generated/types.js";
import { lend, waitForTurn } from "./lend.js";
import { Link } from "./link.js";
import { Start } from "./local.js";
import { MailFeed } from "./mail-feed.js";
import type { CallOptions, ConnectOptions, StreamOptions } from "./options.js";
import { listSessions, type ListSessionsOptions, querySession } from "./pages.js";
import { prompt, type PromptOptions } from "./prompt.js";
import { completed, perform } from "./retry.js";
import { isRunning } from "./root.js";
import { run, runMessage, type RunOptions, type Sink } from "./run.js";
import type { RunFeed } from "./run-feed.js";
import { SessionFeed, type SessionFeedOptions } from "./session-feed.js";
import { SharedFeeds } from "./shared-feed.js";
import { type SubscribeOptions, Subscription } from "./subscription.js";
import { TerminalFeed } from "./terminal-feed.js";
import { Backoff, Slots } from "./waiting.js";
import { withdrawMessage } from "./withdraw.js";

/**
 * Reaches the root's host, and starts a detached one if none lives. Any number
 * of processes may do so at once. A host that is older than the binary is asked
 * to hand over to it.
 */
export async function connect(options: ConnectOptions = {}): Promise<Client> {
  return new Client(await Link.open({ ...options }));
}

/** Hides a host's crashes and updates. It keeps the process alive until `close`. */
export class Client {
  readonly #link: Link;
  /** Calls that wait at the host must leave room for those that would end their wait. */
  readonly #waits = new Slots(MAX_IN_FLIGHT / 2);
  readonly #runs: SharedFeeds;

  /** @internal */
  constructor(link: Link) {
    this.#link = link;
    this.#runs = new SharedFeeds(link);
  }

  /** The host of the latest connection. */
  get host(): AcceptedFrame {
    return this.#link.latest.host;
  }

  /** The root's absolute path, or undefined over a command. */
  get root(): string | undefined {
    return this.#link.local?.path;
  }

  get connected(): boolean {
    return !this.#link.latest.ended.aborted;
  }

  /** The connection has ended because its host was shut down, which a stream or a call was told. No host comes by itself. */
  get wasShutDown(): boolean {
    return !this.connected && this.#link.latest.successor === Start.Never;
  }

  /**
   * Performs an operation. It fills in what the input leaves out: a mutation's
   * id, its epoch, and a message's placement (`next_turn`).
   *
   * If the connection breaks it reconnects and retries, and the mutation applies
   * once. If it gives up or is aborted, the mutation may have been applied: to be
   * able to ask or to try again, choose its id yourself. An epoch that you give
   * is kept, so `outcome_unknown` is then yours to handle. `terminal.input` is never retried.
   */
  call<Op extends Operation>(operation: Op, ...[input, options]: Arguments<Input<Op>>): Promise<Result<Op>> {
    return this.callUntyped(operation, input, options) as Promise<Result<Op>>;
  }

  /** Is `call` for any name. An operation that this package doesn't know is sent as it is, and at most once. */
  async callUntyped(operation: string, input: unknown = {}, { signal }: CallOptions = {}): Promise<unknown> {
    const request = { operation, input: completed(operation, input), start: Start.Always, signal };
    const send = (signal = request.signal) => perform(this.#link, { ...request, signal });
    if (operation === "turn.wait") return this.#waits.use(() => waitForTurn(this.#link, request.input, send, signal), signal);
    const waitsAtHost = operation === "job.wait" || request.input.waitMs;
    return waitsAtHost ? this.#waits.use(send, signal) : send();
  }

  /** Returns every session, oldest first, however many pages that takes. */
  listSessions(options: ListSessionsOptions = {}): Promise<Session[]> {
    return listSessions(this.#link, options);
  }

  /** Returns a session's snapshot, with its whole queue however long. */
  querySession(which: { sessionId: string } | { name: string }, options: CallOptions = {}): Promise<Snapshot> {
    return querySession(this.#link, { ...which }, options);
  }

  /**
   * Keeps any host that the client starts from starting turns until `release` or `close`, whatever is called meanwhile.
   * Calls of it nest. It does nothing to a host that runs turns already, nor over a `command`, whose other end holds briefly by itself.
   */
  hold(): void {
    this.#link.hold.hold();
  }

  /** Undoes one `hold`. With none left, the host goes on once the calls that take work away are answered. */
  release(): void {
    this.#link.hold.release();
  }

  /**
   * Calls `wait`, which is to wait for work of a session. If this program runs inside a turn of the same root,
   * that work may meanwhile use the turn's slot, so that a limit on running turns can't stall both.
   * `run`, `prompt`, `runMessage` and a call of `turn.wait` do this by themselves.
   *
   * If the session waits for that turn, directly or through others, this throws `operation_conflict`
   * and `wait` is not called. Should that only show after a reconnect, `wait`'s signal aborts.
   */
  lend<T>(sessionId: string, wait: (signal: AbortSignal | undefined) => Promise<T>, { signal }: CallOptions = {}): Promise<T> {
    return lend(this.#link, sessionId, wait, signal);
  }

  /** Follows a session's events. */
  subscribe(sessionId: string, options: SubscribeOptions = {}): Promise<Subscription> {
    return Subscription.open(this.#link, sessionId, options, this.#link.outlastShutdown);
  }

  /** @internal See `SharedFeeds.follow`. */
  followMessage(sessionId: string, messageId: string, sentBefore: boolean, { signal }: CallOptions): Promise<RunFeed> {
    return this.#runs.follow(sessionId, messageId, sentBefore, signal);
  }

  /** Reads a session's latest turns, and keeps them current: all that a chat needs to draw. */
  subscribeConversation(sessionId: string, options: ConversationOptions = {}): Promise<ConversationFeed> {
    return ConversationFeed.open(this, sessionId, options);
  }

  /** Follows a summary of every session. */
  subscribeSessions(options: StreamOptions | SessionFeedOptions = {}): Promise<SessionFeed> {
    return SessionFeed.open(this.#link, options);
  }

  /** Binds an agent, given by id or by name, and follows its mail. */
  subscribeMail(agent: string, options: StreamOptions = {}): Promise<MailFeed> {
    return MailFeed.open(this.#link, agent, options);
  }

  /** Follows a turn's terminal. `call` has `terminal.input`, `terminal.resize` and `terminal.screen`. */
  attachTerminal(sessionId: string, turnId: string, options: StreamOptions = {}): Promise<TerminalFeed> {
    return TerminalFeed.open(this.#link, sessionId, turnId, options);
  }

  /** Returns the session of that name, and creates it from `input` if there is none. Any number of clients may do so at once. */
  ensureSession(input: Input<"session.create"> & { name: string }, options: CallOptions | EnsureOptions = {}): Promise<Session> {
    return ensureSession(this, input, options);
  }

  /**
   * Sends text to the session of that name, and copies what its turn prints or
   * answers to `out`. A session that doesn't exist is made, with the shell
   * backend, so for an agent use `prompt`. Unless the turn completes, this throws a `TurnError`.
   */
  run(sessionName: string, text: string, out: Sink, options: CallOptions | RunOptions = {}): Promise<Turn> {
    return run(this, sessionName, text, out, options);
  }

  /**
   * Is `run` for an agent: the text never reaches a shell. It throws `not_found` for a session
   * that doesn't exist, unless `options.agent` says what to create it with, and a
   * `SessionMismatchError` for one that is no agent's, was killed, or differs from the options.
   */
  prompt(sessionName: string, text: string, out: Sink, options: PromptOptions = {}): Promise<Turn> {
    return prompt(this, sessionName, text, out, options);
  }

  /**
   * Submits a message, waits for the turn that takes it, and calls `each` with the
   * session's events from then to that turn's end. Returns the ended turn, whatever
   * its outcome. With the id of a message that was sent before, it replays that turn.
   */
  runMessage(message: Input<"turn.message.submit">, each?: (event: SessionEvent) => unknown, options: CallOptions | RunOptions = {}): Promise<Turn> {
    return runMessage(this, message, each, options);
  }

  /**
   * Takes back one message, wherever it is: retracts it or, if it has started a turn, stops
   * that turn and no other. A message that was steered into a turn, or is unknown, is left alone.
   */
  async withdrawMessage(sessionId: string, messageId: string, options: CallOptions = {}): Promise<void> {
    this.hold(); // should the host die meanwhile
    await withdrawMessage(this, sessionId, messageId, options).finally(() => this.release());
  }

  /**
   * Asks a host that is older than the binary to hand over to it, and reports whether
   * it asked. Each connection does this by itself, but keeps a failure to itself.
   */
  async update({ signal }: CallOptions = {}): Promise<boolean> {
    return this.#link.update(await this.#link.connection(Start.Always, signal), signal);
  }

  /** Has the host cancel its turns, keep its queues and exit, and waits until it has. */
  async shutdown({ signal }: CallOptions = {}): Promise<void> {
    await this.call("host.shutdown", {}, { signal });
    const { latest, local } = this.#link;
    if (latest.successor !== Start.Never) return; // it died unasked, and any host of the root now is another
    const pid = local?.pid;
    for (const pause = new Backoff(50); !latest.ended.aborted || isRunning(pid); ) await pause.wait(signal);
  }

  /** Ends the connection, and with it the calls and streams that wait. The host and its turns go on. */
  close(): void {
    this.#link.close();
  }
}
