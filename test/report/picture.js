// Runs some work, kills the host with SIGKILL, and photographs the report.
import { writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { agent, launchBrowser, Machine, openPage } from "./rig.js";

const machine = new Machine();
const cli = (...args) => machine.cli(...args);
const submit = (session, ...texts) => texts.forEach((text) => cli("submit", "-s", session, text));

writeFileSync(path.join(machine.dir, "Makefile"), `.SILENT:
deps:; sleep 1.1; echo fetched
build:; sleep 2; echo built
lint:; sleep 1.4; echo 'parse.c:41: unused variable'; false
test:; for i in 1 2 3 4 5 6 7 8; do sleep 0.9; echo "ok   suite $$i of 8"; done
docs:; sleep 2.3
links:; sleep 1.6
site:; sleep 30
package publish coverage:; true
`);

try {
  await machine.start();
  cli("session", "create", "release");
  cli("session", "create", "checks", "--on-failure", "continue");
  cli("session", "create", "reviewer", "--backend", "acp", "--", agent, "--steerable");
  submit("release", "make deps", "make build", "make test", "make package", "make publish");
  submit("checks", "make lint", "make docs", "make links", "make site", "make coverage");
  submit("reviewer", "ask Edit parse.c; wait");
  await machine.sees("reviewer", /interaction_opened/);
  await sleep(1500);
  cli("approve", "-s", "reviewer");
  await sleep(1200);
  cli("steer", "-s", "reviewer", "Keep the old name");
  await sleep(1200);
  machine.call("mail.send", { mailId: "lint", from: "checks", to: "reviewer", subject: "lint failed", body: "parse.c:41: unused variable" });
  submit("reviewer", "run sleep 1.5");
  await machine.sees("release", /suite 5 of 8/);
} finally {
  await machine.end("SIGKILL");
}

const browser = await launchBrowser();
try {
  const { page, troubles } = await openPage(browser, machine.report(), { viewport: { width: 1280, height: 1010 } });
  if (troubles.length || (await page.locator("body").innerText()).includes(machine.dir)) throw new Error(`not fit for a picture: ${troubles}`);
  await page.screenshot({ path: process.argv[2] });
} finally {
  await browser.close();
}
