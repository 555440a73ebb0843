// What the golden ledgers can't hold: odd edits, cut items, and size.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { compileFunction, createContext } from "node:vm";
import type { Interaction, Item, SessionEvent, ToolEdit, ToolItem, Turn } from "runtime-host";
import * as conversation from "runtime-host/conversation";
import { repository } from "./rig.mjs";

/** A running turn, loaded with some items. */
function running(items: object[] = [], { ConversationFold } = conversation) {
  const fold = new ConversationFold("s");
  fold.load({ seq: 1, turns: [{ turn: { turnId: "t", status: "running" } as Turn, items: items as Item[], firstSeq: 1 }] });
  const apply = (event: object) => fold.apply({ seq: fold.seq + 1, at: "now", turnId: "t", ...event } as SessionEvent);
  const edit = (...edits: ToolEdit[]) => apply({ type: "tool_progress", toolCallId: "c", edits });
  return { apply, edit, item: (at = 0) => fold.turns[0]?.items[at] as ToolItem & { text: string } };
}

const call = (fields: object) => ({ kind: "tool", toolCallId: "c", title: "", status: "in_progress", ...fields });

test("no path of an edit leads to a prototype", () => {
  const { edit, item } = running([call({ content: [], rawOutput: {} })]);
  const nowhere = ["/__proto__/x", "/rawOutput/__proto__/x", "/rawOutput/constructor/prototype/x", "/content/__proto__/x", "/content/length", "/content/1", "content/0", ""];
  edit(...nowhere.map((to) => ({ path: to, value: 1 })), { path: "/content/0", text: "no string is there" });
  assert.deepEqual(item(), call({ content: [], rawOutput: {} }));
  edit({ path: "/rawOutput/__proto__", value: { x: "a" } }, { path: "/rawOutput/__proto__/x", text: "b" });
  assert.deepEqual(item().rawOutput, JSON.parse('{"__proto__":{"x":"ab"}}'));
  assert.ok(!("x" in []));
});

test("edits count code points, wherever they fall", () => {
  let seed = 1;
  const below = (limit: number) => (seed = (seed * 48271) % 0x7fffffff) % limit;
  const { edit, item } = running([call({ rawOutput: "" })]);
  const want: string[] = [];
  for (let n = 0; n < 5000; n++) {
    const added = Array.from({ length: below(6) }, () => ["a", "é", "🙂", "𝄞"][below(4)] ?? "");
    const [skip, remove, fromStart] = [below(12), below(6), below(2) === 0];
    const end = Math.max(want.length - skip, 0);
    want.splice(fromStart ? skip : Math.max(end - remove, 0), fromStart ? remove : Math.min(remove, end), ...added);
    edit({ path: "/rawOutput", text: added.join(""), remove, [fromStart ? "fromStart" : "fromEnd"]: skip });
    if (below(20) === 0) assert.equal(item().rawOutput, want.join(""));
  }
});

// Copying the text at each event would move over 200 GB.
test("growth costs only what is added", () => {
  const { apply, edit, item } = running([call({ rawOutput: { fenced: "``````", window: "x".repeat(10_000_000) } })]);
  const [text, count, start] = ["x".repeat(100), 20_000, process.cpuUsage()];
  for (let n = 0; n < count; n++) {
    edit({ path: "/rawOutput/fenced", text, fromEnd: 3 }, { path: "/rawOutput/window", text }, { path: "/rawOutput/window", remove: 100, fromStart: 1 });
    apply({ type: "output", stream: "message", text });
  }
  assert.ok(process.cpuUsage(start).user < 15e6, "it took over 15 s of CPU");
  assert.deepEqual(item().rawOutput, { fenced: `\`\`\`${text.repeat(count)}\`\`\``, window: "x".repeat(10_000_000) });
  assert.equal(item(1).text, text.repeat(count));
});

test("a call that was cut goes on in its output, until its content comes whole", () => {
  const { apply, edit, item } = running([call({ cut: true, output: "end" })]);
  edit({ path: "/content/0/content/text", text: " and more" });
  assert.equal(conversation.toolOutput(item()), "end and more");
  apply({ type: "tool_call", toolCallId: "c", content: [{ content: { text: "whole" } }] });
  assert.equal(conversation.toolOutput(item()), "whole");
});

test("toolOf, toolOutput and diffs read an agent's JSON, whatever its types", () => {
  const content = [null, 1, { type: "diff", path: "a", oldText: null, newText: "b" }];
  const tool = conversation.toolOf({ toolCall: { toolCallId: "c", title: 7, kind: "edit", content, rawInput: null } } as Interaction);
  assert.deepEqual(tool, call({ status: "pending", toolKind: "edit", content }));
  assert.deepEqual(conversation.diffs(tool), [{ path: "a", newText: "b" }]);
  const outputs = [{ output: "a" }, { formatted_output: "b" }, { stdout: "c", stderr: "d" }, 5].map((rawOutput) => conversation.toolOutput({ content, rawOutput }));
  assert.deepEqual(outputs, ["a", "b", "cd", ""]);
});

test("the fold runs without Node's globals and modules, and marks each bad byte", () => {
  const parsingContext = createContext({ atob });
  const load = (file: string): object => {
    const exports = {};
    const run = compileFunction(readFileSync(file, "utf8"), ["exports", "require"], { parsingContext }) as (...args: unknown[]) => void;
    run(exports, (name: string) => load(path.join(path.dirname(file), name)));
    return exports;
  };
  const { apply, item } = running([], load(path.join(repository, "clients/typescript/dist/conversation/index.js")) as typeof conversation);
  const bytes = Buffer.concat([Buffer.from("\ufeffé漢🙂%\u0085"), Buffer.from("e282eda080c080", "hex")]);
  apply({ type: "output", stream: "stdout", base64: bytes.toString("base64") });
  assert.equal(item().text, `\ufeffé漢🙂%\u0085${"\ufffd".repeat(7)}`);
});

test("output, exit codes and allowed diffs are found where each agent puts them", () => {
  const said = (text: string) => [{ type: "content", content: { type: "text", text } }];
  const ended = (update: object) => {
    const { apply, item } = running([call({ approval: "allowed", content: [{ type: "diff", path: "a", newText: "b" }] })]);
    apply({ type: "tool_call", toolCallId: "c", ...update });
    return [conversation.toolOutput(item()), item().exitCode, conversation.diffs(item()).length];
  };
  assert.deepEqual(ended({ status: "failed", content: said("```console\nok\n```"), rawOutput: "ok\n" }), ["ok\n", undefined, 0]);
  assert.deepEqual(ended({ content: said("```go\nx\n```"), rawOutput: "done" }), ["```go\nx\n```", undefined, 0]);
  assert.deepEqual(ended({ status: "completed", content: said("ok"), rawOutput: { metadata: { exit: 3 } } }), ["ok", 3, 1]);
  assert.deepEqual(ended({ status: "completed", rawOutput: { output: "ok", exitCode: 0 } }), ["ok", 0, 1]);
});
