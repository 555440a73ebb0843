// Whole jobs, built on the client's methods.

import { randomUUID } from "node:crypto";
import type { Input } from "./call.js";
import type { Caller } from "./caller.js";
import { ensureSession } from "./ensure.js";
import { hasCode, HostError, TurnError } from "./errors.js";
import { STREAM_THOUGHT, STREAM_UPDATE } from "./generated/constants.js";
import type { Entry, MessageQueryResult, OutputEvent, PausedBy, Session, SessionEvent, Turn } from "./generated/types.js";
import type { CallOptions } from "./options.js";
import { hasEnded, outputBytes, turnOf } from "./snapshot.js";
import { abortable } from "./waiting.js";
import { retractMessage } from "./withdraw.js";

/** What `run` needs of a writable stream, such as `process.stdout`. */
export interface Sink {
  write(bytes: Uint8Array, done: (error?: Error | null) => void): unknown;
}

export interface RunOptions extends CallOptions {
  /**
   * Is told, once for each pause, that the message waits in a paused queue. It may resume the
   * queue or retract the entry. If it throws, the wait ends and the message stays queued.
   */
  onPause?: (pausedBy: PausedBy, entry: Entry) => unknown;
}

export async function run(client: Caller, name: string, text: string, out: Sink, options: RunOptions): Promise<Turn> {
  // Each caller sees its own result, so one failure need not hold up the next.
  return runIn(client, await ensureSession(client, { name, onFailure: "continue" }, options), text, out, options);
}

export async function runIn(client: Caller, { sessionId }: Session, text: string, out: Sink, options: RunOptions): Promise<Turn> {
  let last: OutputEvent | undefined;
  const copy = async (event: SessionEvent) => {
    if (event.type !== "output" || event.stream === STREAM_THOUGHT || event.stream === STREAM_UPDATE) return;
    const needsBreak = last && last.agentMessageId !== event.agentMessageId && !last.text?.endsWith("\n");
    const bytes = needsBreak ? Buffer.concat([Buffer.from("\n"), outputBytes(event)]) : outputBytes(event);
    last = event;
    await new Promise<void>((resolve, reject) => out.write(bytes, (error) => (error ? reject(error) : resolve())));
  };
  const turn = await runMessage(client, { sessionId, content: { text } }, copy, options);
  if (turn.status !== "completed") throw new TurnError(turn);
  return turn;
}

export async function runMessage(
  client: Caller,
  message: Input<"turn.message.submit">,
  each: ((event: SessionEvent) => unknown) | undefined,
  options: RunOptions,
): Promise<Turn> {
  const { sessionId, messageId = randomUUID() } = message;
  const known = message.messageId ? await client.call("message.query", { sessionId, messageId }, options) : undefined;
  const sentBefore = known !== undefined && known.state !== "absent";
  let lent: AbortSignal | undefined;
  const follow = (signal: AbortSignal | undefined) => submitAndFollow(client, { ...message, messageId }, known, each, { ...options, signal: (lent = signal) });
  try {
    return await client.lend(sessionId, follow, options);
  } catch (error) {
    if (!hasCode(error, "operation_conflict")) throw error;
    // A cycle leaves no new message queued, and work that is over keeps nobody waiting.
    if (lent?.aborted && !sentBefore) await retractMessage(client, sessionId, messageId, options);
    if (!lent && sentBefore && (await isOver(client, sessionId, known, options))) return follow(options.signal);
    throw error;
  }
}

async function isOver(client: Caller, sessionId: string, { state, turnId }: MessageQueryResult, options: CallOptions): Promise<boolean> {
  return turnId ? hasEnded(await client.call("turn.query", { sessionId, turnId }, options)) : state !== "queued";
}

async function submitAndFollow(
  client: Caller,
  message: Input<"turn.message.submit"> & { messageId: string },
  known: MessageQueryResult | undefined,
  each: ((event: SessionEvent) => unknown) | undefined,
  options: RunOptions,
): Promise<Turn> {
  const { sessionId, messageId } = message;
  let feed = await client.followMessage(sessionId, messageId, known !== undefined && known.state !== "absent", options);
  try {
    // Another caller may have sent it before the feed began.
    if (known?.state === "absent" && (await client.call("message.query", { sessionId, messageId }, options)).state !== "absent") {
      const fromNow = feed;
      feed = await client.followMessage(sessionId, messageId, true, options);
      fromNow.close();
    }
    await client.call("turn.message.submit", message, options).catch((error: unknown) => {
      // That is steering which a dead turn took, and that turn is the answer.
      if (!(error instanceof HostError && error.recorded)) throw error;
    });
    for (;;) {
      const item = await feed.next();
      const handled = "event" in item ? each?.(item.event) : options.onPause?.(item.pausedBy, item.entry);
      await abortable(Promise.resolve(handled), options.signal);
      if ("event" in item && item.event.type === "turn_ended") return turnOf(item.event);
    }
  } finally {
    feed.close();
  }
}
