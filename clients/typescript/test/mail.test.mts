import assert from "node:assert/strict";
import { test } from "node:test";
import type { Client } from "runtime-host";
import { eventually, Rig } from "./rig.mjs";

async function twoAgents(rig: Rig): Promise<[Client, (mailId: string, body?: string) => Promise<unknown>]> {
  const host = await rig.connect();
  for (const name of ["writer", "reader"]) await rig.session(host, { name, backend: { kind: "external" } });
  return [host, (mailId, body = "hi") => host.call("mail.send", { mailId, from: "writer", to: "reader", body })];
}

test("a binding outlives a crash, and repeats only what was not acknowledged", async (t) => {
  const rig = new Rig(t);
  const [host, send] = await twoAgents(rig);
  await send("earlier");
  const mail = await host.subscribeMail("reader");
  const next = async () => (await mail.next()).value?.mailId;
  await send("later");
  assert.deepEqual([await next(), await next()], ["earlier", "later"]);
  await host.call("mail.ack", { agent: "reader", mailIds: ["earlier"] });
  rig.signal("SIGKILL");
  await send("last");
  assert.deepEqual([await next(), await next()], ["later", "last"]);

  const ended = assert.rejects(mail.next(), { code: "host_draining" });
  await host.shutdown();
  await ended;
});

test("unread mail waits at the host, and holds up no call", async (t) => {
  const [host, send] = await twoAgents(new Rig(t));
  const mail = await host.subscribeMail("reader");
  const ids = Array.from({ length: 16 }, (_, i) => `m${i}`);
  for (const id of ids) await send(id, "x".repeat(1 << 20));
  await eventually("the feed is full", () => mail.buffered >= 4);
  await host.call("host.status");
  assert.ok(mail.buffered <= 5, `it holds ${mail.buffered} mails`);
  for (const id of ids) assert.equal((await mail.next()).value?.mailId, id);
});

test("a mail feed ends with its agent or its client, and so does its connection", async (t) => {
  const rig = new Rig(t);
  const [[host], other] = [await twoAgents(rig), await rig.connect()];
  await assert.rejects(host.subscribeMail("nobody"), { code: "not_found" });
  const { sessionId } = (await host.call("session.query", { name: "reader" })).session;
  const removed = assert.rejects((await host.subscribeMail(sessionId)).next(), { code: "not_found" });
  const closed = (await other.subscribeMail("writer")).next();
  await host.call("session.remove", { sessionId });
  other.close();
  await removed;
  assert.ok((await closed).done);
  await eventually("one connection is left", async () => (await host.call("host.status")).connections === 1);
});
