// Whole jobs, built on the client's public methods.

import { randomUUID } from "node:crypto";
import type { Arguments, Input, Operation, Result } from "./call.js";
import { ClientError, hasCode, HostError, TurnError } from "./errors.js";
import { STREAM_THOUGHT, STREAM_UPDATE } from "./generated/constants.js";
import type { Session, SessionEvent, Turn } from "./generated/types.js";
import type { CallOptions } from "./options.js";
import { outputBytes, turnOf } from "./snapshot.js";
import type { SubscribeOptions, Subscription } from "./subscription.js";
import { abortable, Backoff } from "./waiting.js";

/** What this file needs of a `Client`. */
interface Caller {
  call<Op extends Operation>(operation: Op, ...rest: Arguments<Input<Op>>): Promise<Result<Op>>;
  subscribe(sessionId: string, options: SubscribeOptions): Promise<Subscription>;
  ensureSession(input: Input<"session.create"> & { name: string }, options: CallOptions): Promise<Session>;
  runMessage(message: Input<"turn.message.submit">, each: (event: SessionEvent) => unknown, options: CallOptions): Promise<Turn>;
}

/** What `run` needs of a writable stream, such as `process.stdout`. */
export interface Sink {
  write(bytes: Uint8Array, done: (error?: Error | null) => void): unknown;
}

export async function ensureSession(client: Caller, input: Input<"session.create">, options: CallOptions): Promise<Session> {
  for (const pause = new Backoff(); ; await pause.wait(options.signal)) {
    try {
      return (await client.call("session.query", { name: input.name, omitQueue: true }, options)).session;
    } catch (error) {
      if (!hasCode(error, "not_found")) throw error;
    }
    try {
      return await client.call("session.create", input, options);
    } catch (error) {
      // The name's holder may still be on its way in, or out.
      if (!hasCode(error, "already_exists") || pause.count === 14) throw error;
    }
  }
}

export async function run(client: Caller, name: string, text: string, out: Sink, options: CallOptions): Promise<Turn> {
  // Each caller sees its own result, so one failure need not hold up the next.
  const { sessionId } = await client.ensureSession({ name, onFailure: "continue" }, options);
  const copy = async (event: SessionEvent) => {
    if (event.type !== "output" || event.stream === STREAM_THOUGHT || event.stream === STREAM_UPDATE) return;
    await new Promise<void>((resolve, reject) => out.write(outputBytes(event), (error) => (error ? reject(error) : resolve())));
  };
  const turn = await client.runMessage({ sessionId, content: { text } }, copy, options);
  if (turn.status !== "completed") throw new TurnError(turn);
  return turn;
}

export async function runMessage(
  client: Caller,
  message: Input<"turn.message.submit">,
  each: ((event: SessionEvent) => unknown) | undefined,
  options: CallOptions,
): Promise<Turn> {
  const { sessionId, messageId = randomUUID() } = message;
  const sentBefore = message.messageId && (await client.call("message.query", { sessionId, messageId }, options)).state !== "absent";
  const events = await client.subscribe(sessionId, { ...options, transcript: sentBefore ? { kind: "after", seq: 0 } : undefined });
  try {
    await client.call("turn.message.submit", { ...message, messageId }, options).catch((error: unknown) => {
      // That is steering which a dead turn took, and that turn is the answer.
      if (!(error instanceof HostError && error.recorded)) throw error;
    });
    let taken = false;
    for await (const event of events) {
      if (event.type === "turn_admitted") taken = event.userMessageId === messageId;
      if (event.type === "steering_message") taken ||= event.messageId === messageId;
      if (event.type === "queue_retracted" && event.retracted.some((entry) => entry.messageId === messageId)) {
        throw new ClientError("retracted", "the message was retracted before it ran");
      }
      if (!taken) continue;
      await abortable(Promise.resolve(each?.(event)), options.signal);
      if (event.type === "turn_ended") return turnOf(event);
    }
    throw new ClientError("closed", "the client was closed");
  } finally {
    events.close();
  }
}
