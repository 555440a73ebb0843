import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import net from "node:net";
import path from "node:path";
import { test, type TestContext } from "node:test";
import { eventually, hostBinary, outputOf, readUntil, Rig } from "./rig.mjs";

const SSHD = "/usr/sbin/sshd";

/** An sshd on loopback with keys of its own. The test hands it each connection, and so can cut them. */
async function startServer(t: TestContext, dir: string) {
  assert.ok(existsSync(SSHD), `${SSHD} is missing; install OpenSSH's server`);
  const file = (name: string) => path.join(dir, name);
  for (const key of ["host", "user"]) execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", file(key)]);
  writeFileSync(file("known_hosts"), `box ${readFileSync(file("host.pub"), "utf8")}`);
  const options = (...settings: string[]) => settings.flatMap((setting) => ["-o", setting]);
  const settings = options(`AuthorizedKeysFile=${file("user.pub")}`, "StrictModes=no", "PermitUserRC=no", `SetEnv=HOME=${dir}`);

  const state = { down: false, turnedAway: 0, links: [] as net.Socket[] };
  const server = net.createServer((socket) => {
    if (state.down) {
      state.turnedAway++;
      socket.destroy();
      return;
    }
    const sshd = spawn(SSHD, ["-i", "-f", "/dev/null", "-h", file("host"), "-E", file("log"), ...settings], { stdio: ["pipe", "pipe", "ignore"] });
    state.links.push(socket);
    socket.pipe(sshd.stdin.on("error", () => socket.destroy()));
    sshd.stdout.pipe(socket.on("error", () => socket.destroy()));
    socket.on("close", () => [sshd.stdin.destroy(), sshd.stdout.destroy()]);
  });
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");

  const { port } = server.address() as net.AddressInfo;
  const trust = options("HostKeyAlias=box", `UserKnownHostsFile=${file("known_hosts")}`, "IdentitiesOnly=yes", "IdentityAgent=none", "BatchMode=yes");
  return { state, args: ["-F", "/dev/null", "-p", String(port), "-i", file("user"), ...trust, "127.0.0.1"] };
}

test("a link through ssh resumes after an outage, with no gap", async (t) => {
  const rig = new Rig(t);
  const [{ state, args }, gate] = [await startServer(t, rig.dir), rig.gate()];
  const host = await rig.connect({ command: ["ssh", ...args, `'${hostBinary()}' stdio --root '${rig.root}'`] });
  const { hostEpoch } = host.host;
  const sessionId = await rig.session(host);
  const events = await host.subscribe(sessionId);
  await host.call("turn.message.submit", { sessionId, content: { text: `echo before; ${gate.script}; echo during` } });
  assert.equal(outputOf(await readUntil(events, "output")), "before\n");

  const rest = readUntil(events, "turn_ended");
  state.down = true;
  for (const link of state.links) link.destroy();
  gate.open();
  await eventually("the client has tried again", () => state.turnedAway > 0);
  state.down = false;
  assert.equal(outputOf(await rest), "during\n");
  assert.deepEqual([host.host.hostEpoch, events.snapshot.turn?.status], [hostEpoch, "completed"]);
});
