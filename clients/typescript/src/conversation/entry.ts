import type { Item, ToolEdit, ToolItem } from "../generated/types.js";
import { applyEdit, fromTree, toTree } from "./edits.js";
import { present } from "./json.js";

/** The latest value of an item. A call's edits are turned into one only when it is asked for. */
export class Entry<Kind extends Item = Item> {
  #item: Kind;
  /** A call's content and rawOutput, from a tool_progress until another kind of change. */
  #tree: unknown;
  #stale = false;

  constructor(item: Kind) {
    this.#item = item;
  }

  get item(): Kind {
    if (this.#stale) {
      const { content, rawOutput } = fromTree(this.#tree) as ToolItem;
      this.#item = { ...this.#item, ...present({ content, rawOutput }) };
      this.#stale = false;
    }
    return this.#item;
  }

  set item(item: Kind) {
    this.#item = item;
    this.#tree = undefined;
    this.#stale = false;
  }

  /** Returns the text that the call's output gained. */
  edit(this: Entry<ToolItem>, edits: ToolEdit[]): string {
    const { content, rawOutput, cut, output = "" } = this.#item;
    const tree = (this.#tree ??= toTree({ content, rawOutput }));
    const applied = edits.filter((edit) => applyEdit(tree, edit)).length > 0;
    this.#stale ||= applied;
    // Agents often have the same output in both fields, so the first text stands for all.
    const text = edits.find((edit) => edit.text)?.text ?? "";
    if (!applied && cut && text) this.#item = { ...this.#item, output: output + text };
    return text;
  }
}
