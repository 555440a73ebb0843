// Writes a root with a long history, in the format of docs/reference/files.md.
import { randomUUID } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import path from "node:path";

const table = Array.from({ length: 256 }, (_, n) => {
  for (let bit = 0; bit < 8; bit++) n = (n >>> 1) ^ (n & 1 ? 0x82f63b78 : 0);
  return n;
});

function seal(event) {
  const head = JSON.stringify(event).slice(0, -1);
  const sum = ~Buffer.from(head).reduce((crc, byte) => table[(crc ^ byte) & 255] ^ (crc >>> 8), -1) >>> 0;
  return `${head},"crc":"${sum.toString(16).padStart(8, "0")}"}\n`;
}

/** Writes a root with one session, whose events are [epoch, type, fields], a second apart, and with the lines of hosts.log. */
export function writeLedger(root, events, hosts) {
  const [sessionId, at] = [randomUUID(), (second) => new Date(Date.UTC(2026, 0, 5, 9, 0, second))];
  const session = { sessionId, name: "job", backend: { kind: "shell" }, cwd: "/", state: "idle", createdAt: at(0) };
  const lines = [[events[0][0], "session_created", { session }], ...events].map(([hostEpoch, type, fields], i) => seal({ seq: i + 1, type, at: at(i), hostEpoch, ...fields }));
  mkdirSync(path.join(root, "sessions", sessionId), { recursive: true });
  writeFileSync(path.join(root, "root.json"), JSON.stringify({ format: 1, rootId: randomUUID() }));
  writeFileSync(path.join(root, "sessions", sessionId, "0000000000000001.jsonl"), lines.join(""));
  writeFileSync(path.join(root, "hosts.log"), hosts.map(([hostEpoch, second, end]) => `${JSON.stringify({ hostEpoch, startedAt: at(second), end })}\n`).join(""));
}

/** Each session works for some minutes a day, under a new host each day. The last one's last turn has no end. */
export function writeHistory(root, sessions, turnsEach) {
  const epochs = Array.from({ length: 5 }, () => randomUUID());
  const perDay = turnsEach / epochs.length;
  mkdirSync(root);
  writeFileSync(path.join(root, "root.json"), JSON.stringify({ format: 1, rootId: randomUUID() }));
  for (let s = 0; s < sessions; s++) {
    const [sessionId, lines] = [randomUUID(), []];
    let [now, hostEpoch, previousRootTurnId] = [Date.UTC(2026, 0, 5, 9), epochs[0], undefined];
    const add = (type, fields) => lines.push(seal({ seq: lines.length + 1, type, at: new Date(now), hostEpoch, ...fields }));
    add("session_created", { session: { sessionId, name: `worker-${s}`, backend: { kind: "shell" }, cwd: "/", state: "idle", createdAt: new Date(now) } });
    for (let n = 0; n < turnsEach; n++) {
      const today = Math.floor(n / perDay);
      [now, hostEpoch] = [Date.UTC(2026, 0, 5 + today, 9) + (n % perDay) * 2000 + s * 37, epochs[today]];
      const [turnId, runId] = [randomUUID(), randomUUID()];
      const source = { messageId: turnId, content: { text: `job ${s}.${n}` }, placement: "next_turn", disposition: "turn_started" };
      add("turn_admitted", { turnId, runId, previousRootTurnId, userMessageId: turnId, sourceMessages: [source] });
      add("turn_started", { turnId, runId });
      now += 300 + ((n * 7919 + s * 131) % 1500);
      add("output", { turnId, stream: "stdout", text: `${"a line of output\n".repeat(60)}result of ${s}.${n}!\n` });
      if (s === sessions - 1 && n === turnsEach - 1) break;
      const outcome = (n + 13 * s) % 97 ? { status: "completed", exitCode: 0 } : { status: "failed", failureClass: "exit_code", exitCode: 1 };
      add("turn_ended", { sessionId, turnId, runId, ...outcome });
      previousRootTurnId = turnId;
    }
    const dir = path.join(root, "sessions", sessionId);
    mkdirSync(dir, { recursive: true });
    writeFileSync(path.join(dir, "0000000000000001.jsonl"), lines.join(""));
  }
}
