// For `make bench`: makes concurrent runs on one session, and prints their seconds of CPU and of time.

import { Buffer } from "node:buffer";
import { randomUUID } from "node:crypto";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { connect } from "runtime-host";

const [root, count] = process.argv.slice(2);
const host = await connect({ root, spawn: false });
const name = randomUUID();

/** @param {string} text */
async function echo(text) {
  let out = "";
  await host.run(name, `echo ${text}`, {
    write(bytes, done) {
      out += Buffer.from(bytes).toString();
      done();
    },
  });
  if (out !== `${text}\n`) throw new Error(`the run of ${text} printed ${JSON.stringify(out)}`);
}

await echo("first"); // makes the session
const [before, began] = [process.cpuUsage(), performance.now()];
await Promise.all(Array.from({ length: Number(count) }, (_, n) => echo(String(n))));
const { user, system } = process.cpuUsage(before);
process.stdout.write(`${(user + system) / 1e6} ${(performance.now() - began) / 1e3}\n`);
host.close();
