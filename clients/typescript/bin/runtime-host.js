#!/usr/bin/env node
// Runs the platform package's program, for `npx runtime-host` and npm scripts.

const { spawn } = require("node:child_process");
const { constants } = require("node:os");
const process = require("node:process");
const { isatty } = require("node:tty");
const { packagedBinary } = require("../dist/binary.js");

function fail(message) {
  process.stderr.write(`runtime-host: ${message}\n`);
  process.exit(1);
}

// Not the one on PATH, which may be this script.
const binary = packagedBinary() ?? fail(`the package @runtime-host/${process.platform}-${process.arch} is missing; install it beside this one`);
const child = spawn(binary.path, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(error.message));
child.on("exit", (code, signal) => process.exit(code ?? 128 + constants.signals[signal]));
for (const signal of ["SIGTERM", "SIGHUP"]) process.on(signal, () => child.kill(signal));
// A terminal sends Ctrl-C to both processes, and the program must not take it for two.
process.on("SIGINT", () => [0, 1, 2].some(isatty) || child.kill("SIGINT"));
