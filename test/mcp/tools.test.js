// `runtime-host mcp` as the official TypeScript client sees it: `make test-mcp`.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

const binary = process.env.RUNTIME_HOST_BIN;
assert.ok(binary, "RUNTIME_HOST_BIN is not set; run `make test-mcp`");

/** A root with no host yet. What is started on it ends with the test. */
function newRoot(t) {
  const dir = mkdtempSync(join(tmpdir(), "rh"));
  const root = join(dir, "root");
  const clients = [];
  const cli = (...args) => execFileSync(binary, [...args, "--root", root], { encoding: "utf8", stdio: "pipe" });
  t.after(async () => {
    await Promise.all(clients.map((client) => client.close()));
    cli("shutdown");
    rmSync(dir, { recursive: true });
  });
  async function agent(name) {
    const client = new Client({ name: "test", version: "1" });
    clients.push(client);
    await client.connect(new StdioClientTransport({ command: binary, args: ["mcp", "--root", root, "--as", name], stderr: "ignore" }));
    async function answer(tool, args, isError, options) {
      const result = await client.callTool({ name: tool, arguments: args }, undefined, options);
      assert.equal(result.isError ?? false, isError, result.content[0].text);
      return result.content[0].text;
    }
    return {
      client,
      call: async (tool, args, options) => JSON.parse(await answer(tool, args, false, options)),
      refusal: (tool, args) => answer(tool, args, true),
    };
  }
  return { cli, agent };
}

test("the tools describe themselves in schemas that model APIs take", async (t) => {
  const { client } = await newRoot(t).agent("ann");
  assert.equal(client.getServerVersion().name, "runtime-host");
  assert.match(client.getInstructions(), /You are the agent "ann"/);
  const { tools } = await client.listTools();
  assert.ok(tools.some((tool) => tool.name === "mail_check"));
  for (const { name, description, inputSchema } of tools) {
    assert.ok(description.length > 30, name);
    assert.equal(inputSchema.additionalProperties, false, name);
    for (const [field, schema] of Object.entries(inputSchema.properties)) {
      assert.equal(typeof schema.type, "string", `${name}.${field}`);
    }
  }
});

test("mail reaches a waiting agent once, and a cancelled wait takes none", async (t) => {
  const root = newRoot(t);
  const [ann, bob] = await Promise.all([root.agent("ann"), root.agent("bob")]);
  const cancel = new AbortController();
  const cancelled = bob.call("mail_check", { waitSeconds: 50 }, { signal: cancel.signal });
  await bob.client.ping();
  cancel.abort();
  await assert.rejects(cancelled);
  await bob.client.ping();

  await ann.call("mail_send", { to: "bob", subject: "hi", body: "héllo 😀" });
  const { messages } = await bob.call("mail_check", { waitSeconds: 50 });
  assert.deepEqual(messages.map((m) => [m.from, m.subject, m.body]), [["ann", "hi", "héllo 😀"]]);
  assert.deepEqual(await bob.call("mail_check"), { messages: [], remaining: 0 });
  assert.match(await ann.refusal("mail_send", { to: "nobody", body: "x" }), /^not_found: .*nobody/);
  assert.match(await ann.refusal("mail_send", { from: "bob", to: "ann", body: "x" }), /from/);
});

test("a consultation closes with its answer", async (t) => {
  const root = newRoot(t);
  const [ann, bob] = await Promise.all([root.agent("ann"), root.agent("bob")]);
  const { channelId } = await ann.call("channel_create", { kind: "consulting", participants: ["bob"] });
  assert.match(await bob.refusal("channel_post", { channelId, text: "me first" }), /^out_of_turn: /);
  await ann.call("channel_post", { channelId, text: "tabs?" });
  await bob.call("channel_post", { channelId, text: "tabs" });
  const { channel, posts } = await ann.call("channel_read", { channelId });
  assert.equal(channel.state, "closed");
  assert.deepEqual(posts.map((p) => `${p.from}: ${p.text}`), ["ann: tabs?", "bob: tabs"]);
});

test("a task runs on a shell worker, after the host was shut down under the server", async (t) => {
  const root = newRoot(t);
  const lead = await root.agent("lead");
  root.cli("session", "create", "worker");
  const { jobId } = await lead.call("job_create", { objective: "add" });
  const { taskId } = await lead.call("task_create", { jobId, spec: "expr 6 + 36" });
  root.cli("shutdown");
  await lead.call("task_dispatch", { taskId, worker: "worker" });
  const [report] = (await lead.call("mail_check", { waitSeconds: 50 })).messages;
  assert.deepEqual([report.taskId, report.outcome, report.body.trim()], [taskId, "completed", "42"]);
  assert.equal((await lead.call("job_show", { jobId })).job.status, "completed");
});
