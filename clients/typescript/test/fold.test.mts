// Scenarios that between them make a real host write every type of event.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { applyEvent, type Client, type SessionEvent, type Snapshot } from "runtime-host";
import { readUntil, repository, Rig, scriptedAgent } from "./rig.mjs";
import { assertFits } from "./schema.mjs";

/** Folds the ledger up to the host's own snapshot, and compares the two. */
async function checkFold(host: Client, sessionId: string): Promise<SessionEvent[]> {
  const ledger = await host.subscribe(sessionId, { transcript: { kind: "after", seq: 0 } });
  const events: SessionEvent[] = [];
  for await (const event of ledger) {
    assertFits("SessionEvent", event);
    if (events.push(event) === ledger.snapshot.seq) break;
  }
  assertFits("Snapshot", ledger.snapshot);
  assert.deepEqual(events.reduce<Snapshot | undefined>(applyEvent, undefined), ledger.snapshot);
  return events;
}

function record(name: string, rig: Rig, events: SessionEvent[]): void {
  if (!process.env.RECORD_GOLDEN) return;
  const text = events.map((event) => `${JSON.stringify(event)}\n`).join("");
  const file = path.join(repository, "testdata/golden/folds", `${name}.events.jsonl`);
  writeFileSync(file, text.replaceAll(rig.dir, "/srv/project").replaceAll(scriptedAgent(), "scripted-agent"));
}

test("a shell session folds to the host's snapshot", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const hooks = [{ name: "note", command: ["true"] }];
  const sessionId = await rig.session(host, { name: "shell", backend: { kind: "shell", steerable: true }, maxOutputBytes: 20, hooks });
  const events = await host.subscribe(sessionId);
  const submit = async (text: string, placement?: "current_turn") =>
    (await host.call("turn.message.submit", { sessionId, content: { text }, placement })).entryId ?? "";

  await submit("echo ready; read line; printf '\\377'; exit 3");
  await readUntil(events, "output");
  const [a, b, c] = [await submit("echo a"), await submit("sleep 600"), await submit("echo c")];
  await host.call("queue.entries.reorder", { sessionId, entryIds: [c, b, a] });
  await host.call("queue.entry.edit", { sessionId, entryId: a, content: { text: "echo edited", displayText: "Edited" } });
  await host.call("queue.retract", { sessionId, entryIds: [c] });
  await checkFold(host, sessionId);
  await submit("go on", "current_turn");
  await readUntil(events, "queue_paused");
  await submit("head -c 70000 /dev/zero | tr '\\0' x", "current_turn");
  await checkFold(host, sessionId);

  await host.call("session.update", { sessionId, hooks: [], onFailure: "continue" });
  await host.call("queue.resume", { sessionId });
  await readUntil(events, "turn_ended");
  await readUntil(events, "turn_started");
  const { turnId = "", runId = "" } = events.snapshot.turn ?? {};
  await host.call("turn.interrupt", { sessionId, turnId, runId });
  await host.call("queue.pause", { sessionId });
  await submit("echo never");
  await host.call("session.kill", { sessionId });
  // The 64 KiB that end a flood are of no use in a golden file.
  const short = (event: SessionEvent) => (event.type === "output" && event.text ? { ...event, text: event.text.slice(0, 20) } : event);
  record("shell", rig, (await checkFold(host, sessionId)).map(short));
});

test("an agent's session folds to the host's snapshot", async (t) => {
  const rig = new Rig(t);
  const host = await rig.connect();
  const sessionId = await rig.session(host, { name: "agent", backend: { kind: "acp", command: [scriptedAgent(), "--steerable"] } });
  const events = await host.subscribe(sessionId);
  const submit = (text: string) => host.call("turn.message.submit", { sessionId, content: { text }, placement: "current_turn" });

  await submit('think hm; plan Look; tool Read; update {"sessionUpdate":"custom"}; ask Write; say done');
  await readUntil(events, "interaction_opened");
  await submit("decline"); // steering that outlives its turn
  await checkFold(host, sessionId);
  await host.call("interaction.answer", { sessionId, interactionId: events.snapshot.interactions?.[0]?.interactionId ?? "", optionId: "yes" });
  await readUntil(events, "turn_ended");
  await readUntil(events, "turn_ended");
  await host.call("session.park", { sessionId });
  await checkFold(host, sessionId);

  await submit("ask Again");
  await readUntil(events, "interaction_opened");
  rig.signal("SIGKILL");
  await readUntil(events, "turn_ended");
  record("agent", rig, await checkFold(host, sessionId));
});
