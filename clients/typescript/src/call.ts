// The types of a call, derived from the generated table of operations.

import type { operations, Operations } from "./generated/operations.js";
import type { CallOptions } from "./options.js";

export type Operation = keyof Operations;

type FilledIn<Op extends Operation> = (typeof operations)[Op]["idField"] | (Op extends "turn.message.submit" ? "placement" : never);
type WithOptional<T, Key> = [Key & keyof T] extends [never] ? T : Omit<T, Key & keyof T> & Partial<Pick<T, Key & keyof T>>;

/** An operation's input, in which all that the client fills in is optional. */
export type Input<Op extends Operation> = WithOptional<Operations[Op]["input"], FilledIn<Op>>;
export type Result<Op extends Operation> = Operations[Op]["result"];

export type Arguments<I> = Record<string, never> extends I ? [input?: I, options?: CallOptions] : [input: I, options?: CallOptions];
