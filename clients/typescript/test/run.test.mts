import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import type { Client, Entry, Sink } from "runtime-host";
import { eventually, hostBinary, Rig } from "./rig.mjs";

/** A sink that takes nothing more until `ready` resolves. */
function collector(ready: () => Promise<unknown> = () => Promise.resolve()): Sink & { text(): string } {
  const pieces: Uint8Array[] = [];
  return {
    write(bytes, done) {
      pieces.push(bytes);
      void ready().then(() => done());
    },
    text: () => Buffer.concat(pieces).toString(),
  };
}

const queued = (host: Client, sessionId: string, count: number) =>
  eventually("the messages are queued", async () => (await host.querySession({ sessionId })).queue.followup.length === count);

test("concurrent runs are sent each event once", async (t) => {
  const rig = new Rig(t);
  const [direct, gate, wire] = [await rig.connect(), rig.gate(), path.join(rig.dir, "wire")];
  const host = await rig.connect({ command: ["sh", "-c", '"$0" stdio --root "$1" | tee "$2"', hostBinary(), rig.root, wire] });
  const sessionId = await rig.session(direct, { name: "shared" });
  await direct.call("turn.message.submit", { sessionId, content: { text: gate.script } });
  const outs = Array.from({ length: 30 }, () => collector());
  const runs = outs.map((out, n) => host.run("shared", `printf 'number-%s' ${n + 10}`, out));
  await queued(direct, sessionId, runs.length);
  gate.open();
  await Promise.all(runs);
  await host.call("host.status"); // tee has written all that came before its answer
  const sent = readFileSync(wire, "latin1");
  outs.forEach((out, n) => {
    assert.equal(out.text(), `number-${n + 10}`);
    assert.equal(sent.split(out.text()).length - 1, 1);
  });
});

for (const shutDown of [false, true]) {
  test(`a stalled run holds up no other, and ${shutDown ? "starts no host that was shut down" : "loses nothing"}`, async (t) => {
    const lines = 1_500_000; // several times what is held for it
    const host = await new Rig(t).connect();
    let goOn = () => {};
    const released = new Promise<void>((resolve) => (goOn = resolve));
    const [stalled, second] = [collector(() => released), collector()];
    const first = host.run("shared", `seq -f %.0f ${lines}`, stalled);
    await eventually("the first run stalls", () => stalled.text());
    await host.run("shared", "echo second", second);
    assert.equal(second.text(), "second\n");
    if (shutDown) await host.shutdown();
    goOn();
    if (shutDown) return assert.rejects(first, { code: "host_draining" });
    await first;
    assert.ok(stalled.text() === Array.from({ length: lines }, (_, n) => `${n + 1}\n`).join(""));
  });
}

test("runs that wait together end apart", async (t) => {
  const rig = new Rig(t);
  const [host, gate, leaving] = [await rig.connect(), rig.gate(), new AbortController()];
  const sessionId = await rig.session(host);
  await host.call("turn.message.submit", { sessionId, content: { text: gate.script } });
  const told: Entry[] = [];
  const start = (text: string, signal?: AbortSignal) => host.runMessage({ sessionId, content: { text } }, undefined, { signal, onPause: (_, entry) => told.push(entry) });
  const opener = assert.rejects(start("true", leaving.signal), { name: "AbortError" });
  const retracted = assert.rejects(start("echo never"), { code: "retracted" });
  await queued(host, sessionId, 2);
  leaving.abort();
  await opener;
  await host.call("queue.pause", { sessionId });
  const late = start("exit 7");
  await eventually("both are told of the pause", () => told.length >= 2);
  await host.call("queue.retract", { sessionId, entryIds: told.slice(0, 1).map(({ entryId }) => entryId) });
  await retracted;
  await host.call("queue.resume", { sessionId });
  gate.open();
  assert.equal((await late).exitCode, 7);
  assert.deepEqual(told.map(({ content }) => content.text), ["echo never", "exit 7"]);
});
