import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import path from "node:path";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { HostError, TurnError } from "runtime-host";
import { eventually, hostBinary, outputOf, readUntil, Rig } from "./rig.mjs";

test("run copies a job's bytes exactly, and throws its failure", async (t) => {
  const host = await new Rig(t).connect();
  const out = new PassThrough();
  const printed = buffer(out);
  assert.equal((await host.run("job", "printf '\\357\\273\\277%0300d' 0", out)).status, "completed");
  await assert.rejects(host.run("job", "printf '\\377'; exit 7", out), (error) => error instanceof TurnError && error.turn.exitCode === 7);
  out.end();
  assert.deepEqual(await printed, Buffer.concat([Buffer.from("\ufeff" + "0".repeat(300)), Buffer.of(255)]));
});

test("runMessage replays a message that ran, and reports one that was retracted", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const made = await Promise.all([1, 2, 3].map(() => host.ensureSession({ name: "shared", cwd: rig.dir })));
  const [sessionId = "", ...others] = new Set(made.map((session) => session.sessionId));
  assert.deepEqual(others, []);
  const message = { sessionId, messageId: "once", content: { text: "echo x >>runs" } };
  assert.deepEqual(await host.runMessage(message), await host.runMessage(message));
  assert.equal(readFileSync(path.join(rig.dir, "runs"), "utf8"), "x\n");

  await host.call("queue.pause", { sessionId });
  const refused = assert.rejects(host.runMessage({ ...message, messageId: "taken-back" }), { code: "retracted" });
  await eventually("it is retracted", async () => (await host.call("queue.retract", { sessionId })).retracted.length);
  await refused;
});

test("refusals are typed, and bad input leaves the connection alone", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const { connectionId } = host.host;
  const sessionId = await rig.session(host);
  const cycle: Record<string, unknown> = {};
  cycle.self = cycle;
  await assert.rejects(host.call("session.query", { sessionId: randomUUID() }), (e) => e instanceof HostError && e.code === "not_found");
  // @ts-expect-error The compiler refuses an unknown field too.
  await assert.rejects(host.call("session.create", { nmae: "x" }), { code: "invalid_request", message: /nmae/ });
  // @ts-expect-error And a missing input.
  await assert.rejects(host.call("turn.query"), { code: "invalid_request", message: /sessionId/ });
  await assert.rejects(host.callUntyped("constructor"), { code: "unknown_operation" });
  for (const input of [cycle, "text", null, { limit: 1n }]) {
    await assert.rejects(host.callUntyped("host.status", input), { code: "invalid_request" });
  }
  await assert.rejects(host.call("turn.start", { sessionId, content: { text: "x".repeat(17 << 20) } }), { code: "limit_exceeded" });
  await assert.rejects(host.call("queue.pause", { sessionId, originHostEpoch: "old" }), { code: "outcome_unknown", recorded: false });
  await host.call("session.create", { env: process.env, name: undefined });
  assert.equal(host.host.connectionId, connectionId);
});

test("calls apply in the order made, each with the input as it was then", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host);
  await host.call("queue.pause", { sessionId });
  const [texts, input] = [["a", "b", "c"], { sessionId, content: { text: "" } }];
  await Promise.all(texts.map((text) => ((input.content.text = text), host.call("turn.message.submit", input))));
  assert.deepEqual((await host.call("session.query", { sessionId })).queue.followup.map((entry) => entry.content.text), texts);
});

test("a call that the host never read is sent again under the new epoch", async (t) => {
  const rig = new Rig(t);
  const epochs: string[] = [];
  const host = await rig.connect({ onConnect: ({ hostEpoch }) => epochs.push(hostEpoch) });
  const sessionId = await rig.session(host);
  await rig.freeze();
  const submitted = host.call("turn.message.submit", { sessionId, content: { text: "echo x >>runs" } });
  const unknown = assert.rejects(host.callUntyped("of.a.later.version"), { code: "disconnected", message: /may or may not/ });
  await setImmediate();
  rig.signal("SIGKILL");
  await host.call("turn.wait", { sessionId, turnId: (await submitted).turnId ?? "" });
  await unknown;
  assert.equal(readFileSync(path.join(rig.dir, "runs"), "utf8"), "x\n");
  assert.equal(new Set(epochs).size, 2);
});

test("a call whose answer was lost applies once", async (t) => {
  const rig = new Rig(t);
  const direct = await rig.connect();
  const sessionId = await rig.session(direct);
  await direct.call("queue.pause", { sessionId });
  // The first bridge passes on the handshake, and no answer after it.
  const lossy = `if [ -e "$0" ]; then exec "$@"; fi; : >"$0"; "$@" | { dd bs=4096 count=1 2>/dev/null; cat >/dev/null; }`;
  const host = await rig.connect({ command: ["sh", "-c", lossy, path.join(rig.dir, "used"), hostBinary(), "stdio", "--root", rig.root] });
  const events = await direct.subscribe(sessionId);
  const submitted = host.call("turn.message.submit", { sessionId, content: { text: "true" } });
  await readUntil(events, "message_queued");
  rig.signal("SIGKILL");
  const { entryId } = await submitted;
  assert.deepEqual((await host.call("session.query", { sessionId })).queue.followup.map((entry) => entry.entryId), [entryId]);
});

test("every message applies once, however the kills fall", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host);
  await host.call("queue.pause", { sessionId });
  const sent: string[] = [];
  for (let round = 0; round < 5; round++) {
    const texts = Array.from({ length: 100 }, (_, i) => `echo ${round}.${i}`);
    const calls = texts.map((text) => host.call("turn.message.submit", { sessionId, content: { text } }));
    await calls[round * 10];
    rig.signal("SIGKILL");
    await Promise.all(calls);
    await host.call("host.status");
    sent.push(...texts);
  }
  const { queue } = await host.call("session.query", { sessionId });
  assert.deepEqual(queue.followup.map((entry) => entry.content.text).sort(), sent.sort());
});

test("a wait outlives a crash, and learns of it", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host);
  const events = await host.subscribe(sessionId);
  await host.call("turn.start", { sessionId, turnId: "t", content: { text: "echo on; sleep 600" } });
  const ended = host.call("turn.wait", { sessionId, turnId: "t" });
  assert.equal(outputOf(await readUntil(events, "output")), "on\n");
  rig.signal("SIGKILL");
  assert.equal((await ended).failureClass, "host_restarted");
});

test("waits can be aborted or closed, and never crowd out other calls", async (t) => {
  const rig = new Rig(t);
  const [host, other] = [await rig.connect(), await rig.connect()];
  const sessionId = await rig.session(host);
  const { turn } = await host.call("turn.start", { sessionId, content: { text: "sleep 600" } });
  const { turnId, runId } = turn;
  const wait = (signal?: AbortSignal) => host.call("turn.wait", { sessionId, turnId }, { signal });

  for (let round = 0; round < 3; round++) {
    const controllers = Array.from({ length: 500 }, () => new AbortController());
    const aborted = controllers.map(({ signal }) => assert.rejects(wait(signal), /enough/));
    await host.call("host.status");
    for (const controller of controllers) controller.abort(new Error("enough"));
    await Promise.all(aborted);
  }
  const closed = assert.rejects(other.call("turn.wait", { sessionId, turnId }), { code: "closed" });
  other.close();
  await closed;

  const waits = Array.from({ length: 1500 }, () => wait());
  await host.call("host.status");
  await host.call("turn.stop", { sessionId, turnId, runId });
  assert.ok((await Promise.all(waits)).every(({ status }) => status === "cancelled"));
});
