// Waiting for another session's work from inside a turn.

import { hasCode } from "./errors.js";
import { ENV_TURN_ID, FEATURE_SCHEDULING } from "./generated/constants.js";
import type { Snapshot, Turn, TurnLendInput, TurnLendResult } from "./generated/types.js";
import type { Link } from "./link.js";
import { Start } from "./local.js";
import { perform } from "./retry.js";
import { enclosingSession } from "./root.js";
import { hasEnded } from "./snapshot.js";
import { Stream } from "./stream.js";
import { onAbort } from "./waiting.js";

/** Is a subscription that brings no frames, and so is made again after each reconnect. */
class Loan extends Stream<never> {
  subscriptionId: string | undefined;

  constructor(
    link: Link,
    signal: AbortSignal | undefined,
    private readonly input: TurnLendInput,
  ) {
    super(link, signal);
  }

  async lend(): Promise<void> {
    this.subscriptionId = ((await this.open("turn.lend", { ...this.input })) as TurnLendResult).subscriptionId;
  }

  protected async read(): Promise<never> {
    for (;;) if (!(await this.nextFrame())) await this.lend();
  }
}

/** See `Client.lend`. */
export async function lend<T>(link: Link, toSessionId: string, wait: (signal: AbortSignal | undefined) => Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  const sessionId = link.local && enclosingSession(link.local.path);
  if (!sessionId || !link.latest.host.features.includes(FEATURE_SCHEDULING)) return wait(signal);
  const turnId = process.env[ENV_TURN_ID] || (await currentTurn(link, sessionId, signal));
  if (!turnId) return wait(signal);

  const waiting = new AbortController();
  // Any other failure, such as a turn that is over, leaves the wait as it would be with no loan.
  const endIfCycle = (error: unknown) => {
    if (hasCode(error, "operation_conflict")) waiting.abort(error);
  };
  const stopListening = onAbort(signal, () => waiting.abort(signal?.reason));
  const loan = new Loan(link, signal, { sessionId, turnId, toSessionId });
  try {
    await loan.lend().catch(endIfCycle);
    waiting.signal.throwIfAborted();
    loan.next().catch(endIfCycle);
    return await wait(waiting.signal);
  } finally {
    stopListening();
    // Awaited, lest what the caller does next be taken for a cycle, or get the slot.
    const { subscriptionId } = loan;
    if (subscriptionId) await link.latest.request("subscription.close", { subscriptionId }, signal).catch(() => undefined);
    loan.close();
  }
}

/** Is `turn.wait` under a loan. */
export async function waitForTurn(link: Link, input: Record<string, unknown>, wait: (signal?: AbortSignal) => Promise<unknown>, signal?: AbortSignal): Promise<unknown> {
  try {
    return await lend(link, input.sessionId as string, wait, signal);
  } catch (error) {
    if (!hasCode(error, "operation_conflict")) throw error;
    const turn = (await perform(link, { operation: "turn.query", input, start: Start.Always, signal })) as Turn;
    if (!hasEnded(turn)) throw error;
    return turn; // it keeps nobody waiting
  }
}

/** A resident agent's environment outlasts its turns, and so names none. */
async function currentTurn(link: Link, sessionId: string, signal: AbortSignal | undefined): Promise<string | undefined> {
  const query = perform(link, { operation: "session.query", input: { sessionId, omitQueue: true }, start: Start.Always, signal });
  const turn = ((await query.catch(() => undefined)) as Snapshot | undefined)?.turn;
  return turn && !hasEnded(turn) ? turn.turnId : undefined;
}
