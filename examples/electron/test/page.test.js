import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { build, install, launchBrowser } from "./app.js";

const binary = build("./cmd/runtime-host");
const agent = `'${build("./internal/testkit/acptest/scripted-agent")}' --steerable`;
const browser = await launchBrowser();
after(() => browser.close());

const button = (scope, name) => scope.getByRole("button", { name, exact: true });
const entry = (page, text) => page.locator("#queue li", { hasText: text });

async function eventually(read, want) {
  for (const deadline = Date.now() + 60_000; ; await sleep(20)) {
    try {
      return assert.deepEqual(await read(), want);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

const shows = (page, selector, texts) => eventually(() => page.locator(selector).allTextContents(), texts);

async function create(page, name, cwd, agentCommand = "") {
  await button(page, "New session").click();
  await page.getByLabel("Name").fill(name);
  await page.getByLabel("Directory").fill(cwd);
  await page.getByLabel("Agent command").fill(agentCommand);
  await button(page, "Create").click();
}

async function start(page, name, cwd, agentCommand) {
  await create(page, name, cwd, agentCommand);
  await shows(page, "#title", [name]);
}

async function send(page, text, how) {
  const draft = page.getByLabel("Message");
  await draft.fill(text);
  await (how ? button(page, how).click() : draft.press("Enter"));
  await eventually(() => draft.inputValue(), "");
}

test("output streams, and the queue can be steered, reordered and retracted", async (t) => {
  const machine = await install(t, browser, binary);
  const page = await machine.open();
  await start(page, "build", machine.dir);
  await send(page, 'echo waiting; read word; echo "got $word"');
  await shows(page, ".stdout", ["waiting\n"]);
  for (const text of ["echo a", "echo b", "echo c"]) await send(page, text);
  await shows(page, "#sessions small", ["running · 3 queued"]);

  await button(entry(page, "echo c"), "Move up").click();
  await shows(page, "#queue span", ["echo a", "echo c", "echo b"]);
  await button(entry(page, "echo a"), "Retract").click();
  await eventually(() => page.getByLabel("Message").inputValue(), "echo a");
  await send(page, "left", "Steer");
  await shows(page, ".note", ["completed", "completed", "completed"]);
  // The child's reply may be recorded before the steering or after it.
  assert.equal((await page.locator(".stdout").allTextContents()).join(""), "waiting\ngot left\nc\nb\n");

  await send(page, "sleep 600");
  await button(page, "Stop").click();
  await shows(page, ".note", ["completed", "completed", "completed", "cancelled"]);
});

test("quitting mid-turn loses no output, message, approval or draft", async (t) => {
  const machine = await install(t, browser, binary);
  let page = await machine.open();
  await start(page, "other", machine.dir);
  await start(page, "agent", machine.dir, agent);
  await send(page, `say before; await ${machine.dir}/gate; tool Read; say while away; run touch reached; ask Write the file`);
  await shows(page, ".message", ["before"]);
  await send(page, "say queued");
  await page.getByLabel("Message").fill("half a thought");
  await machine.quit();

  writeFileSync(path.join(machine.dir, "gate"), "");
  await eventually(() => existsSync(path.join(machine.dir, "reached")), true);
  page = await machine.open();
  await shows(page, ".message", ["before", "while away"]);
  await shows(page, "#queue span", ["say queued"]);
  await shows(page, "#sessions small", ["needs an answer · 1 queued", "idle"]);
  await shows(page, ".approval b", ["The agent asks: Write the file"]);
  assert.equal(await page.getByLabel("Message").inputValue(), "half a thought");

  if (process.env.SCREENSHOTS) {
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `workbench-${colorScheme}.png`) });
    }
  }
  await page.locator(".approval .primary").click();
  await shows(page, ".note", ["completed", "completed"]);
  assert.match((await page.locator(".message").allTextContents()).join(""), /yesqueued$/);
  await shows(page, ".approval", []);
});

test("an agent's words and requests between turns are shown, live and after a restart", async (t) => {
  const machine = await install(t, browser, binary);
  let page = await machine.open();
  await start(page, "agent", machine.dir, agent);
  await send(page, "message a One.; message b Two.; end; await gate; say Late.; edit a.txt");
  await shows(page, ".note", ["completed"]);
  writeFileSync(path.join(machine.dir, "gate"), "");
  const showsAll = async () => {
    await shows(page, ".message, .note, .tool span", ["One.", "Two.", "completed", "Late.", "Edit a.txt"]);
    await shows(page, ".approval pre", ["a.txt\n- same\n- old\n+ same\n+ new\n"]);
    await shows(page, "#sessions small", ["needs an answer"]);
  };
  await showsAll();
  await machine.quit();
  page = await machine.open();
  await showsAll();
  await button(page, "Reject").click();
  await shows(page, ".tool small", ["denied · failed"]);
  await shows(page, ".approval", []);
});

test("markup in names, messages, output and approvals stays text", async (t) => {
  const machine = await install(t, browser, binary);
  const page = await machine.open();
  const markup = "<img src=x onerror=alert(1)><i>x</i>";
  await start(page, markup, machine.dir, agent);
  await send(page, `notice ${markup}; say ${markup}; tool ${markup}; ask ${markup}`);
  await send(page, markup);
  await shows(page, ".approval b", [`The agent asks: ${markup}`]);
  for (const selector of [".message", ".tool span >> nth=0", "#queue span", "#sessions b"]) await shows(page, selector, [markup]);
  await shows(page, ".note", [`Mind: ${markup}`]);
  assert.equal(await page.locator("img, i").count(), 0);
});

test("the page carries on after the host's crash, and leaves a shutdown alone", async (t) => {
  const machine = await install(t, browser, binary);
  const page = await machine.open();
  await start(page, "build", machine.dir);
  await send(page, "echo first; sleep 600");
  await send(page, "echo second");
  await shows(page, ".stdout", ["first\n"]);
  machine.killHost();
  await button(page, "Resume").click();
  await shows(page, ".stdout", ["first\n", "second\n"]);
  await shows(page, ".note.completed", ["completed"]);
  assert.equal(await page.locator(".note.failed").count(), 1);

  machine.cli("shutdown");
  await shows(page, "#link", ["The host was shut down."]);
  assert.ok(!existsSync(path.join(machine.root, "host.json")));
  await button(page, "Start the host").click();
  await shows(page, "#link", ["Connected"]);
  await send(page, "echo third");
  await shows(page, ".stdout", ["first\n", "second\n", "third\n"]);
});

test("a refusal is shown, and a flood keeps only its end in the page", async (t) => {
  const machine = await install(t, browser, binary);
  const page = await machine.open();
  await create(page, "flood", "not/absolute");
  await page.getByRole("alert").filter({ hasText: "absolute path" }).waitFor();
  await button(page, "Cancel").click();

  await start(page, "flood", machine.dir);
  await send(page, "seq 500000");
  await shows(page, ".note", ["completed"]);
  const text = await page.getByRole("log").textContent();
  assert.ok(text.endsWith("499999\n500000\ncompleted") && text.length < 1_000_000, `it kept ${text.length} characters`);
});
