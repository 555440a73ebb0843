import type { Arguments, Input, Operation, Result } from "./call.js";
import type { SubscribeOptions, Subscription } from "./subscription.js";

/** What the helpers that are built on a `Client` need of it. */
export interface Caller {
  call<Op extends Operation>(operation: Op, ...rest: Arguments<Input<Op>>): Promise<Result<Op>>;
  subscribe(sessionId: string, options: SubscribeOptions): Promise<Subscription>;
}
