import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { type ConversationFeed, type Entry, type Input, openInteractions, type PausedBy, type PromptOptions, type SessionEvent } from "runtime-host";
import { Rig, scriptedAgent } from "./rig.mjs";

async function readUntil(chat: ConversationFeed, type: SessionEvent["type"]): Promise<void> {
  while ((await chat.next()).value?.event.type !== type);
}

test("a prompt never reaches a shell", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  writeFileSync(path.join(rig.root, "config.toml"), `[agents.mine]\ncommand = ["${scriptedAgent()}"]\n[agents.absent]\ncommand = ["no-such-program"]\n`);
  await rig.session(host, { name: "shell" });
  let printed = "";
  const out = {
    write(bytes: Uint8Array, done: () => void) {
      printed += Buffer.from(bytes).toString();
      done();
    },
  };
  const { sessionId } = await host.prompt("chat", "message a One; message a .; message b Two.\n; message c Three.", out, { agent: "Mine", session: { cwd: rig.dir } });
  await host.prompt("chat", "say  Four.", out);
  await host.prompt("chat", "say  Five.", out, { agent: [scriptedAgent()] });
  assert.equal(printed, "One.\nTwo.\nThree. Four. Five.");

  const refused = (name: string, options: PromptOptions, want: object) => assert.rejects(host.prompt(name, "true", out, options), want);
  await refused("caht", {}, { code: "not_found", message: /no session is named "caht"/ });
  await refused("shell", {}, { name: "SessionMismatchError", field: "backend", message: /is no agent's/ });
  await refused("shell", { agent: "mine" }, { field: "backend" });
  await refused("new", { agent: "mien" }, { code: "not_found", message: /no agent is named "mien"; give one of .*mine/ });
  await refused("new", { agent: "absent" }, { code: "not_found", message: /not installed/ });
  await refused("new", { agent: [] }, { code: "invalid_request", message: /command/ });
  await refused("chat", { agent: "absent" }, { field: "backend", message: /not acp \["no-such-program"\]/ });
  await refused("chat", { session: { cwd: "/" } }, { field: "cwd" });
  await host.call("session.kill", { sessionId });
  await refused("chat", {}, { field: "state", message: /was killed/ });
  assert.equal((await host.call("session.list")).sessions.length, 2);
});

test("only a strict ensureSession minds another session", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const { sessionId } = await host.ensureSession({ name: "work", cwd: rig.dir }, { strict: true });
  await host.ensureSession({ name: "work", cwd: `${rig.dir}/`, backend: { kind: "shell" } }, { strict: true });
  const differs = async (input: Input<"session.create">, field: string) => {
    await assert.rejects(host.ensureSession({ ...input, name: "work" }, { strict: true }), { field });
    assert.equal((await host.ensureSession({ ...input, name: "work" })).sessionId, sessionId);
  };
  await differs({ cwd: "/" }, "cwd");
  await differs({ backend: { kind: "shell", steerable: true } }, "backend");
  await host.call("session.kill", { sessionId });
  await differs({}, "state");
});

test("runMessage hears of each pause", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const [sessionId, gate, heard] = [await rig.session(host), rig.gate(), [] as string[]];
  await host.call("turn.message.submit", { sessionId, content: { text: `${gate.script}; exit 1` } });
  await host.call("queue.pause", { sessionId });
  const onPause = async (pausedBy: PausedBy, entry: Entry) => {
    if (heard.push(`${pausedBy} ${entry.messageId}`) === 2) throw new Error("give up");
    await host.call("turn.message.submit", { sessionId, content: { text: "true" } }); // an event within the same pause
    await host.call("queue.resume", { sessionId });
    gate.open();
  };
  const run = () => host.runMessage({ sessionId, messageId: "mine", content: { text: "true" } }, undefined, { onPause });
  await assert.rejects(run(), /give up/);
  assert.equal((await run()).status, "completed");
  assert.deepEqual(heard, ["user mine", "failure mine", "failure mine"]);
});

test("a conversation's feed loads, follows across a crash, and goes back", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host, { backend: { kind: "acp", command: [scriptedAgent()] } });
  for (const text of ["say one", "say two", "say three"]) await host.runMessage({ sessionId, content: { text } });
  const chat = await host.subscribeConversation(sessionId, { pageTurns: 1 });
  const drawn = () => chat.turns.map(({ items }) => items.map((item) => (item.kind === "tool" ? item.status : item.kind === "message" ? item.text : item.kind)).join());
  const [first] = chat.turns;
  assert.deepEqual([drawn(), chat.more], [["user,three"], true]);

  await host.call("turn.message.submit", { sessionId, content: { text: "grow 9; ask Push" } });
  await readUntil(chat, "interaction_opened");
  assert.equal(openInteractions(chat.snapshot).length, 1);
  rig.signal("SIGKILL");
  await readUntil(chat, "turn_ended");
  assert.equal(chat.turns[0], first);
  await Promise.all([chat.loadEarlier(), chat.loadEarlier(), chat.loadEarlier()]);
  assert.deepEqual([drawn(), chat.more], [["user,one", "user,two", "user,three", "user,cancelled,cancelled"], false]);
  assert.deepEqual(chat.turns, (await host.call("conversation.read", { sessionId })).turns);
  chat.close();
  assert.equal((await chat.next()).done, true);
});

test("blobs, details, a stop without a runId, and an integer past 2^53", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host, { backend: { kind: "acp", command: [scriptedAgent()] }, metadata: { tag: "x" } });
  const { blobId } = await host.call("blob.put", { sessionId, base64: "/wA=" });
  assert.deepEqual(await host.call("blob.get", { sessionId, blobId }), { base64: "/wA=" });
  assert.deepEqual((await host.subscribeSessions({ details: true })).sessions[0]?.session.metadata, { tag: "x" });
  assert.equal((await host.subscribeSessions()).sessions[0]?.session.metadata, undefined);

  const chat = await host.subscribeConversation(sessionId);
  const text = 'update {"sessionUpdate":"tool_call","toolCallId":"c","rawInput":[12345678901234567890,9007199254740991]}; wait';
  const { turn } = await host.call("turn.start", { sessionId, content: { text } });
  await readUntil(chat, "tool_call");
  const item = chat.turns[0]?.items[1];
  assert.equal(item?.kind === "tool" && JSON.stringify(item.rawInput), "[12345678901234567000,9007199254740991]");
  assert.equal((await host.call("turn.stop", { sessionId, turnId: turn.turnId })).status, "cancelled");
});
