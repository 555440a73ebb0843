import type { Arguments, Input, Operation, Result } from "./call.js";
import type { Snapshot } from "./generated/types.js";
import type { CallOptions } from "./options.js";
import type { RunFeed } from "./run-feed.js";
import type { SubscribeOptions, Subscription } from "./subscription.js";

/** What the helpers that are built on a `Client` need of it. */
export interface Caller {
  call<Op extends Operation>(operation: Op, ...rest: Arguments<Input<Op>>): Promise<Result<Op>>;
  subscribe(sessionId: string, options: SubscribeOptions): Promise<Subscription>;
  followMessage(sessionId: string, messageId: string, sentBefore: boolean, options: CallOptions): Promise<RunFeed>;
  querySession(which: { sessionId: string }, options: CallOptions): Promise<Snapshot>;
  lend<T>(sessionId: string, wait: (signal: AbortSignal | undefined) => Promise<T>, options: CallOptions): Promise<T>;
}
