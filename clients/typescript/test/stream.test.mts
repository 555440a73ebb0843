import assert from "node:assert/strict";
import { test } from "node:test";
import type { SessionEvent } from "runtime-host";
import { eventually, outputOf, readUntil, Rig, scriptedAgent } from "./rig.mjs";

test("a subscription has no gap and no repeat when the host is killed mid-stream", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host, { onFailure: "continue" });
  const events = await host.subscribe(sessionId, { transcript: { kind: "after", seq: 0 } });
  for (const text of ["while :; do seq 1000; sleep 0.01; done", "while :; do seq 1000; sleep 0.01; done", "echo last"]) {
    await host.call("turn.message.submit", { sessionId, content: { text } });
  }
  const seen: SessionEvent[] = [];
  for (let kills = 0; kills < 2; kills++) {
    for (let i = 0; i < 5; i++) seen.push(...(await readUntil(events, "output")));
    rig.signal("SIGKILL");
    seen.push(...(await readUntil(events, "turn_ended")));
  }
  seen.push(...(await readUntil(events, "turn_ended")));

  const ledger: SessionEvent[] = [];
  while (ledger.length < events.seq) ledger.push(...(await host.call("session.events", { sessionId, afterSeq: ledger.length })).events);
  assert.deepEqual(seen, ledger);
  assert.equal(new Set(seen.map((event) => event.hostEpoch)).size, 3);
  assert.deepEqual(events.snapshot, await host.call("session.query", { sessionId }));
});

test("a reader that is behind holds a few megabytes, and still gets everything", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host);
  const events = await host.subscribe(sessionId);
  const size = 20 << 20;
  await host.runMessage({ sessionId, content: { text: `head -c ${size} /dev/zero | tr '\\0' x` } });

  const held: SessionEvent[] = [];
  for (let count = events.buffered; count > 0; count--) held.push((await events.next()).value as SessionEvent);
  const heldBytes = outputOf(held).length;
  assert.ok(heldBytes > 0 && heldBytes < 6 << 20, `it held ${heldBytes} bytes`);
  assert.equal(heldBytes + outputOf(await readUntil(events, "turn_ended")).length, size);
});

test("a tail that has not been read resumes where it began", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host);
  for (const text of ["echo one", "echo two"]) await host.runMessage({ sessionId, content: { text } });
  const events = await host.subscribe(sessionId, { transcript: { kind: "tail", turns: 1 } });
  rig.signal("SIGKILL");
  assert.equal(outputOf(await readUntil(events, "turn_ended")), "two\n");
});

test("an agent's __proto__ is a key like any other", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host, { backend: { kind: "acp", command: [scriptedAgent()] } });
  const [update, updates] = ['{"sessionUpdate":"custom","__proto__":{"polluted":true}}', [] as unknown[]];
  await host.runMessage({ sessionId, content: { text: `update ${update}` } }, (e) => e.type === "agent_update" && updates.push(e.update));
  assert.deepEqual(updates, [JSON.parse(update)]);
});

test("each way to end a subscription ends a read that waits", async (t) => {
  const rig = new Rig(t);
  const [host, other, controller] = [await rig.connect(), await rig.connect(), new AbortController()];
  const sessionId = await rig.session(host);
  const [closed, ofClosedClient] = [await host.subscribe(sessionId), await other.subscribe(sessionId)];
  const done = [closed.next(), closed.next(), ofClosedClient.next()];
  const aborted = assert.rejects((await host.subscribe(sessionId, controller)).next(), { name: "AbortError" });
  const removed = assert.rejects(readUntil(await host.subscribe(sessionId), "output"), { code: "not_found" });
  closed.close();
  other.close();
  controller.abort();
  assert.ok((await Promise.all(done)).every((result) => result.done));
  await aborted;
  await host.call("session.remove", { sessionId });
  await removed;
  await assert.rejects(host.subscribe(sessionId), { code: "not_found" });
  await assert.rejects(other.subscribe(sessionId), { code: "closed" });
});

test("the session feed follows changes, removals and a crash", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const first = await rig.session(host, { name: "first" });
  const feed = await host.subscribeSessions();
  const follow = async (want: string) => {
    while (feed.sessions.map(({ session, queued }) => `${session.name ?? ""} ${session.state} ${queued}`).join() !== want) await feed.next();
  };
  const sessionId = await rig.session(host, { name: "second" });
  for (const text of ["sleep 600", "true"]) await host.call("turn.message.submit", { sessionId, content: { text } });
  await follow("first idle 0,second running 1");
  await host.call("session.remove", { sessionId: first });
  await follow("second running 1");
  rig.signal("SIGKILL");
  while ((await feed.next()).value?.kind !== "reset");
  await follow("second idle 1");
  assert.equal(feed.sessions[0]?.pausedBy, "failure");
});

test("with outlastShutdown, feeds start no host, and go on with the next one", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect({ outlastShutdown: true });
  const sessionId = await rig.session(host);
  const [events, chat, list] = [await host.subscribe(sessionId), await host.subscribeConversation(sessionId), await host.subscribeSessions()];
  const [plain, closed] = [await (await rig.connect()).subscribe(sessionId), await host.subscribe(sessionId)];
  const reading = Promise.all([
    readUntil(events, "turn_ended"),
    (async () => {
      for await (const { event } of chat) if (event.type === "turn_ended") break;
    })(),
    (async () => {
      while (list.sessions[0]?.turn?.status !== "completed") await list.next();
    })(),
  ]);
  const last = closed.next();

  assert.equal(host.wasShutDown, false);
  rig.cli("shutdown");
  await assert.rejects(plain.next(), { code: "host_draining" });
  await eventually("the client knows", () => host.wasShutDown);
  closed.close();
  assert.equal((await last).done, true);
  await assert.rejects(rig.connect({ spawn: false }), { code: "no_host" });

  await (await rig.connect()).runMessage({ sessionId, content: { text: "echo back" } });
  const [seen] = await reading;
  assert.equal(outputOf(seen), "back\n");
  assert.deepEqual(chat.turns, (await host.call("conversation.read", { sessionId })).turns);
  assert.equal(host.wasShutDown, false);
});
