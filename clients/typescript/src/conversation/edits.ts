// The edits of tool_progress, on a tree whose objects are Maps: no path leads to a prototype.

import type { ToolEdit } from "../generated/types.js";
import { isObject } from "./json.js";

/** Copies JSON into a tree that can be edited in place. */
export function toTree(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(toTree);
  return isObject(value) ? new Map(Object.entries(value).map(([key, item]) => [key, toTree(item)])) : value;
}

export function fromTree(node: unknown): unknown {
  if (node instanceof EditedText) return node.toString();
  if (Array.isArray(node)) return node.map(fromTree);
  return node instanceof Map ? Object.fromEntries([...node].map(([key, item]) => [key, fromTree(item)])) : node;
}

/** Returns false, and changes nothing, if the path leads nowhere. */
export function applyEdit(tree: unknown, edit: ToolEdit): boolean {
  const [root, ...path] = edit.path.split("/");
  return root === "" && path.length > 0 && edited(tree, path, edit) !== undefined;
}

function edited(node: unknown, [step, ...rest]: string[], edit: ToolEdit): unknown {
  if (step === undefined) {
    if (edit.value !== undefined && edit.value !== null) return toTree(edit.value);
    const text = typeof node === "string" ? new EditedText(node) : node;
    return text instanceof EditedText ? text.splice(edit) : undefined;
  }
  if (node instanceof Map) {
    const key = step.replaceAll("~1", "/").replaceAll("~0", "~");
    const child = edited(node.get(key), rest, edit);
    return child === undefined ? undefined : node.set(key, child);
  }
  if (!Array.isArray(node) || !/^\d+$/.test(step) || Number(step) > node.length) return undefined;
  const child = edited(node[Number(step)], rest, edit);
  if (child === undefined) return undefined;
  node[Number(step)] = child;
  return node;
}

/** A string as a double-ended queue of pieces, so that an edit near either end doesn't copy the rest. */
class EditedText {
  readonly #pieces = new Map<number, string>();
  #start = 0;
  #end = 0;

  constructor(text: string) {
    this.#push(text);
  }

  splice({ text = "", remove = 0, fromStart, fromEnd = 0 }: ToolEdit): this {
    if (fromStart === undefined) {
      const tail = this.#takeEnd(fromEnd);
      this.#takeEnd(remove);
      this.#push(text);
      this.#push(tail);
    } else {
      const head = this.#takeStart(fromStart);
      this.#takeStart(remove);
      this.#unshift(text);
      this.#unshift(head);
    }
    return this;
  }

  /** Engines join with + without copying, so a text that only grows stays cheap to look at. */
  toString(): string {
    let text = "";
    while (this.#start < this.#end) text += this.#remove(this.#start++);
    this.#push(text);
    return text;
  }

  #push(piece: string): void {
    if (piece) this.#pieces.set(this.#end++, piece);
  }

  #unshift(piece: string): void {
    if (piece) this.#pieces.set(--this.#start, piece);
  }

  #remove(index: number): string {
    const piece = this.#pieces.get(index) ?? "";
    this.#pieces.delete(index);
    return piece;
  }

  #takeStart(codePoints: number): string {
    let taken = "";
    while (codePoints > 0 && this.#start < this.#end) {
      const piece = this.#remove(this.#start++);
      let at = 0;
      for (; codePoints > 0 && at < piece.length; codePoints--) at += isPair(piece, at) ? 2 : 1;
      taken += piece.slice(0, at);
      this.#unshift(piece.slice(at));
    }
    return taken;
  }

  #takeEnd(codePoints: number): string {
    let taken = "";
    while (codePoints > 0 && this.#start < this.#end) {
      const piece = this.#remove(--this.#end);
      let at = piece.length;
      for (; codePoints > 0 && at > 0; codePoints--) at -= isPair(piece, at - 2) ? 2 : 1;
      taken = piece.slice(at) + taken;
      this.#push(piece.slice(0, at));
    }
    return taken;
  }
}

const isPair = (text: string, at: number) => (text.codePointAt(at) ?? 0) > 0xffff;
