// What a tool call says, and how an update changes it.

import { TOOL_COMPLETED, TOOL_PENDING } from "../generated/constants.js";
import type { Interaction, ToolCallEvent, ToolItem } from "../generated/types.js";
import { listOf, merge, objectOf, present, stringOf } from "./json.js";

/** A call, without its place in a conversation. */
export type Tool = Omit<ToolItem, "seq" | "at">;

export type CallUpdate = Pick<ToolCallEvent, "toolCallId" | "title" | "name" | "kind" | "status" | "content" | "locations" | "rawInput" | "rawOutput" | "meta">;

/** A change to a file, or to a part of one, that a call makes. */
export interface Diff {
  path: string;
  /** Absent for a new file. */
  oldText?: string;
  newText: string;
}

/** Returns the call that an interaction is about. */
export function toolOf(interaction: Interaction): Tool {
  const update = callOf(interaction.toolCall);
  return mergeCall(newCall(update.toolCallId), update).call;
}

/** Returns what a call has printed or answered, wherever the agent put it. */
export function toolOutput({ output, content, rawOutput }: Pick<Tool, "output" | "content" | "rawOutput">): string {
  if (output) return output;
  const texts = listOf(content).map((block) => stringOf(objectOf(objectOf(block).content).text));
  const [text, raw] = [texts.filter(Boolean).join("\n"), objectOf(rawOutput)];
  const plain = stringOf(rawOutput) || stringOf(raw.output);
  // Claude's content is its raw output in a Markdown fence.
  if (plain && text.startsWith("```") && text.endsWith("```") && text.includes(plain.trim())) return plain;
  return text || plain || stringOf(raw.formatted_output) || stringOf(raw.stdout) + stringOf(raw.stderr);
}

/** Lists the changes in a call's content. */
export function diffs({ content }: Pick<Tool, "content">): Diff[] {
  return listOf(content)
    .map(objectOf)
    .filter(({ type }) => type === "diff")
    .map(({ path, oldText, newText }) => ({ path: stringOf(path), ...(typeof oldText === "string" && { oldText }), newText: stringOf(newText) }));
}

export const newCall = (toolCallId: string): Tool => ({ kind: "tool", toolCallId, title: "", status: TOOL_PENDING });

/** Reads a call in the Agent Client Protocol's form. */
export function callOf(value: unknown): CallUpdate {
  const { toolCallId, title, name, kind, status, content, locations, rawInput, rawOutput, _meta: meta } = objectOf(value);
  const words = { title: stringOf(title), name: stringOf(name), kind: stringOf(kind), status: stringOf(status) };
  return { toolCallId: stringOf(toolCallId), ...words, content, locations, rawInput, rawOutput, meta };
}

/** Also returns the output that the update streams, and whether it says nothing else. */
export function mergeCall<Call extends Tool>(old: Call, update: CallUpdate): { call: Call; text: string; onlyOutput: boolean } {
  const { title, name, kind, status, content, locations, rawInput, rawOutput } = update;
  // Codex and Claude send a command's output and exit code in _meta.
  const { terminal_output_delta: delta, terminal_output: whole, ...meta } = objectOf(update.meta);
  const streams = present({ delta, whole });
  // Qwen Code and opencode have the code in rawOutput.
  const raw = objectOf(rawOutput);
  const exitCode = [objectOf(meta.terminal_exit).exit_code, raw.exitCode, objectOf(raw.metadata).exit].find(Number.isInteger);
  const ifNew = (value: string | undefined, before: string | undefined) => (value && value !== before ? value : undefined);
  const changed = present({
    title: ifNew(title, old.title),
    name: ifNew(name, old.name),
    toolKind: ifNew(kind, old.toolKind),
    status: ifNew(status, old.status),
    content: old.approval === "allowed" && status === TOOL_COMPLETED ? keepingDiffs(old.content, content) : content,
    locations,
    rawInput,
    rawOutput,
    meta: Object.keys(meta).length > 0 ? merge(old.meta, meta) : undefined,
    exitCode,
  });
  // In a cut call, the output stood for the content that was cut.
  const startsOver = "whole" in streams || (old.cut && old.content === undefined && toolOutput({ content }) !== "");
  const text = stringOf(objectOf(whole).data) + stringOf(objectOf(delta).data);
  const call = { ...old, ...changed, output: (startsOver ? "" : (old.output ?? "")) + text };
  if (!call.output) Reflect.deleteProperty(call, "output");
  return { call, text, onlyOutput: "delta" in streams && !("whole" in streams) && Object.keys(changed).length === 0 };
}

/** opencode shows a new file only in its request for permission, and then says just "Wrote file". */
function keepingDiffs(old: unknown, now: unknown): unknown {
  const isDiff = (block: unknown) => objectOf(block).type === "diff";
  return Array.isArray(now) && !now.some(isDiff) ? [...listOf(now), ...listOf(old).filter(isDiff)] : now;
}
